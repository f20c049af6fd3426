"""`egocue run` or `serve` in the background, with what it has printed so far."""

import subprocess
import sys
import threading

from support import until


class Running(subprocess.Popen):
    def __init__(self, *arguments, command="run", **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        super().__init__([sys.executable, "-m", "egocue", command, *map(str, arguments)], **pipes)
        self.out, self.err = [], []
        self._readers = [
            threading.Thread(target=lines.extend, args=(map(bytes.decode, stream or ()),))
            for lines, stream in ((self.out, self.stdout), (self.err, self.stderr))
        ]
        for reader in self._readers:
            reader.start()

    def says(self, words):
        until(lambda: any(words in line for line in self.err))

    def stop(self, number):
        self.send_signal(number)
        self.wait(30)
        for reader in self._readers:
            reader.join()
        assert "Traceback" not in "".join(self.err)
        return self.returncode

    def __exit__(self, *error):
        self.kill()
        super().__exit__(*error)
