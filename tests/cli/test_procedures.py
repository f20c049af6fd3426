from xml.etree import ElementTree

from PIL import Image
from support import COFFEE, read_lines, write_lines


def test_adding_following_and_going_back(egocue, tmp_path):
    write_lines(tmp_path / "coffee.json", [COFFEE | {"name": "Coffee <&> co"}])
    assert egocue("procedures", "add", "coffee.json").stdout.startswith(
        "Stored Coffee <&> co, version 1, with 5 steps."
    )
    write_lines(
        tmp_path / "n.jsonl",
        [
            {"t": 2, "text": "boil water"},
            {"t": 9, "actor": "Sam", "action": "grind", "observation": "the beans are finely ground"},
            {"t": 30, "text": "tip grounds into filter"},
        ],
    )
    [hint] = read_lines(egocue("run", "n.jsonl", "--start", "2026-06-01T09:00", "--json").stdout)
    assert (hint["kind"], hint["t"], "paper filter" in hint["text"]) == ("procedure", 30, True)
    assert "Next, put a paper filter in the dripper." in egocue("procedures", "status").stdout
    [line] = read_lines(
        egocue("procedures", "record", "boil", "--error", "no gas", "--at", "2026-06-01T09:01", "--json").stdout
    )
    assert ([found["kind"] for found in line["divergences"]], len(line["corrections"])) == (["facts"], 1)

    [shown] = read_lines(egocue("procedures", "show", "coffee", "--json", "--picture", "a.svg").stdout)
    assert "Coffee <&> co" in ElementTree.parse(tmp_path / "a.svg").getroot().itertext()
    egocue("procedures", "show", "coffee", "--picture", "a.PNG")
    assert Image.open(tmp_path / "a.PNG").width > 800
    write_lines(tmp_path / "coffee.json", [shown | {"steps": shown["steps"][:-1]}])
    assert "fails the safety check" in egocue("procedures", "add", "coffee.json", ok=False).stderr
    egocue("procedures", "add", "coffee.json", "--drop", "pour")
    egocue("procedures", "rollback", "coffee")
    history = read_lines(egocue("procedures", "history", "coffee", "--json").stdout)
    assert [(v["accepted"], v["current"], len(v["steps"])) for v in history] == [
        (True, False, 5),
        (False, False, 4),
        (True, False, 4),
        (True, True, 5),
    ]
