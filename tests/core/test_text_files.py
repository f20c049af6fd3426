import gzip
from pathlib import Path

import pytest

from egocue.core import limits
from egocue.core.errors import InputError
from egocue.core.text_files import clean_text, json_lines, read_text

TEXT = "café \u2013 “naïve”\nsecond line\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_every_way_of_saving_reads_the_same(tmp_path, encoding, newline, pack):
    (tmp_path / "f").write_bytes(pack(TEXT.replace("\n", newline).encode(encoding)))
    assert read_text(tmp_path / "f") == TEXT


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(TEXT.encode())[:-9], "damaged or cut off"),
        (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "not a text file"),
        ("café\n".encode() + b"\xff\n", "line 2: not valid UTF-8"),
        (b"a\n" + b"x" * (limits.LINE_CHARS + 1), "line 2: longer than the limit"),
    ],
    ids=["gzip", "binary", "mixed", "long"],
)
def test_unreadable_files_name_the_cause(tmp_path, content, cause):
    (tmp_path / "f").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_text(tmp_path / "f")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_size_limit_holds_after_unpacking_too(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(limits, "FILE_BYTES", 2**20)
    (tmp_path / "f").write_bytes(pack(b"a\n" * 2**20))
    with pytest.raises(InputError, match="limit of 1 MiB"):
        read_text(tmp_path / "f")


def test_an_array_of_indented_objects_is_read_with_its_line_numbers():
    text = '[\n {\n  "A": 1\n },\n {"b": 2}\n]\n'
    assert list(json_lines(text, Path("f"))) == [("f, line 2", {"a": 1}), ("f, line 5", {"b": 2})]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"a": ', "not valid JSON"),
        ("12", "expected a JSON object"),
        ('{"a":' + "[" * 40 + "]" * 40 + "}", "nested deeper"),
        ('{"a":' + "[" * 100_000, "nested deeper"),
    ],
    ids=["cut", "number", "deep", "bottomless"],
)
def test_a_bad_line_is_named(line, cause):
    with pytest.raises(InputError, match=f"line 3: {cause}"):
        list(json_lines(f"{{}}\n\n{line}", Path("f")))


def test_pasted_text_loses_its_colour_codes_and_no_break_spaces():
    assert clean_text("\x1b[32mgreen\xa0tea\x1b[0m", "here") == "green tea"


def test_stored_text_cannot_drive_a_terminal():
    assert clean_text(" a\x1b[2Jb\ud800 cafe\u0301 ", "here") == "a [2Jb\ufffd café"
