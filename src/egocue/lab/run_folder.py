"""The folder that a run writes to. Each case is saved as it finishes, so that an interrupted run resumes."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError

from egocue.core.errors import InputError
from egocue.core.text_files import Record, write_json_lines
from egocue.lab.results import Result

RUN, RESULTS, PREDICTIONS = "run.json", "results.jsonl", "predictions.jsonl"
REPORT, PAGE = "report.json", "report.html"


def locked(out: Path) -> AbstractContextManager[object]:
    """Makes the folder, and keeps other runs out of it."""
    out.mkdir(parents=True, exist_ok=True)
    try:
        return FileLock(out / ".lock", timeout=0).acquire()
    except Timeout:
        raise InputError(f"{out}: another run is writing there") from None


def not_resumable(out: Path, held: str, changed: Sequence[str]) -> InputError:
    return InputError(
        f"{out}: holds {held} that differs in its {' and '.join(changed)}. Repeat its command to resume it, "
        "choose another --out, or pass --restart to discard it."
    )


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def begin(self, setup: Record, *, restart: bool) -> dict[str, Result]:
        """The results that can be kept. Another run's are replaced only if it finished, or with `restart`."""
        earlier = None if restart else self.read(RUN)
        changed = [key for key in setup if earlier and earlier.get(key) != setup[key]]
        kept = self.results() if earlier else {}
        if earlier and changed and kept and not earlier.get("finished"):
            raise not_resumable(self.path, "an unfinished run", changed)
        kept = {} if changed else kept
        for name in (PREDICTIONS, REPORT, PAGE):
            (self.path / name).unlink(missing_ok=True)
        self.write(RESULTS, "".join(f"{result.model_dump_json()}\n" for result in kept.values()))
        self.write_json(RUN, setup | {"finished": False})
        return kept

    def add(self, result: Result) -> None:
        with (self.path / RESULTS).open("a", encoding="utf-8", newline="\n") as file:
            file.write(f"{result.model_dump_json()}\n")

    def finish(self, setup: Record, results: Sequence[Result]) -> Record:
        write_json_lines(self.path / PREDICTIONS, (p.model_dump() for result in results for p in result.predictions))
        tokens = Counter(calls=0, prompt=0, completion=0)
        for result in results:
            tokens.update(result.tokens)
        record = setup | {"finished": True, "tokens": dict(tokens)}
        self.write_json(RUN, record)
        return record

    def results(self) -> dict[str, Result]:
        """A line that a kill cut short is skipped, and its case runs again."""
        path, results = self.path / RESULTS, {}
        for line in path.read_bytes().split(b"\n") if path.is_file() else ():
            try:
                result = Result.model_validate_json(line)
            except ValidationError:
                continue
            results[result.case] = result
        return results

    def read(self, name: str) -> Record | None:
        if not (path := self.path / name).is_file():
            return None
        try:
            return dict(json.loads(path.read_bytes()))
        except (ValueError, TypeError):
            raise InputError(f"{path}: is damaged; run `egocue eval` again with --restart") from None

    def write_json(self, name: str, record: Record) -> None:
        self.write(name, json.dumps(record, indent=2) + "\n")

    def write(self, name: str, text: str) -> None:
        draft = self.path / f"{name}.part"
        draft.write_text(text, encoding="utf-8", newline="\n")
        draft.replace(self.path / name)
