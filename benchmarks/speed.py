"""Times whole commands, each in a new process with its models already downloaded. Needs Linux or macOS.

python benchmarks/speed.py LARGE_HISTORY SMALL_HISTORY VIDEO...
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from egocue.perception.video import VideoFile

RSS_PER_GB = 1e9 if sys.platform == "darwin" else 1e9 / 1024


def measure(home: str, *arguments: str) -> tuple[float, float]:
    """The seconds that a command took, and its peak memory in GB."""
    began = time.monotonic()
    command = [sys.executable, "-m", "egocue", *arguments]
    process = subprocess.Popen(command, env=os.environ | {"EGOCUE_HOME": home}, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"egocue {' '.join(arguments)} failed")
    return time.monotonic() - began, usage.ru_maxrss / RSS_PER_GB


def main(large_history: str, small_history: str, *videos: str) -> None:
    with tempfile.TemporaryDirectory() as home:
        print(f"--help: {statistics.median(measure(home, '--help')[0] for _ in range(9)):.2f} s", flush=True)
        print("ingest: {:.0f} s, {:.1f} GB".format(*measure(home, "ingest", large_history)), flush=True)
        print("recall: {:.1f} s, {:.1f} GB".format(*measure(home, "recall", "where is the kettle?")), flush=True)
    with tempfile.TemporaryDirectory() as home:
        measure(home, "ingest", small_history)
        for video in videos:
            with VideoFile(Path(video)) as file:
                length = file.duration
            seconds, memory = measure(home, "run", video)
            print(
                f"run: {seconds:.0f} s for {length:.0f} s of video ({seconds / length:.2f}), {memory:.1f} GB",
                flush=True,
            )


if __name__ == "__main__":
    if len(sys.argv) < 4:
        raise SystemExit(__doc__)
    main(*sys.argv[1:])
