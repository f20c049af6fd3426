import time
from datetime import UTC, datetime, timedelta

import pytest
from stream_servers import MjpegServer
from support import CAT, DESCALE, KETTLE, add_procedure, files_with, read_lines, until, write_lines, write_stills

from egocue import Action
from egocue.core import limits

EARLIER = "2026-05-01 10:00"


def tell(api, text, at=EARLIER):
    return api.call("POST", "/tell", {"text": text, "at": at})


def narrate(api, text):
    return api.call("POST", "/narrations", {"text": text})


def test_a_hint_comes_as_an_event_is_spent_by_its_receipt_and_takes_feedback(api):
    told = tell(api, KETTLE)
    with api.listening() as first, api.listening() as second:
        hint = narrate(api, "fill the kettle")["hint"]
        until(lambda: first["hint"] and second["hint"])
    assert first["hint"] == second["hint"] == [hint]
    assert (hint["evidence"], hint["takes_feedback"]) == ([told["id"]], True)
    assert api.call("GET", "/timeline")[0]["outcome"] == "proposed"

    api.call("POST", "/receipts", {"hint_id": hint["id"]})
    assert narrate(api, "lift the kettle")["reason"].startswith("already said")
    assert (
        "not bring this up again"
        in api.call("POST", "/feedback", {"hint_id": hint["id"], "reaction": "never"})["effect"]
    )
    held, given = api.call("GET", "/timeline")
    assert (held["outcome"], held["why"][0][:23]) == ("held", "Held back: already said")
    assert (given["outcome"], given["feedback"], given["evidence"][0]["text"]) == ("delivered", "never", KETTLE)
    assert given["why"][0].startswith('Scene: "fill the kettle"')
    assert api.call("GET", "/timeline", before=held["time"]) == api.call("GET", "/timeline", held=False) == [given]


def test_a_reminder_waits_for_a_listener_but_an_action_does_not(api):
    done = []
    api.station.watcher.actions["lamp"] = Action(done.append, "turn on the porch light")
    ago = (datetime.now(UTC) - timedelta(minutes=2)).isoformat()
    tell(api, "remind me in one minute to call Sam", ago)
    tell(api, "remind me in one minute to turn on the porch light", ago)
    until(lambda: done)
    assert {(m["outcome"], m["why"][0]) for m in api.call("GET", "/timeline") if "Sam" in m["text"]} == {
        ("held", "Held back: nobody is listening")
    }
    with api.listening() as events:
        until(lambda: events["hint"])
    assert ["Sam" in hint["text"] for hint in events["hint"]] == [True]


def test_utterances_get_replies_and_a_report_makes_no_reminder(api):
    tell(api, "My passport is in the desk drawer.")
    with api.listening() as events:
        answer = api.call("POST", "/utterances", {"text": "where is my passport?"})["hint"]
        until(lambda: events["hint"] == [answer])
    assert "desk drawer" in answer["text"] and not answer["takes_feedback"]
    assert "desk drawer" in api.call("POST", "/ask", {"question": "where is my passport?"})["text"]
    assert api.call("POST", "/reports", {"text": "remind me at 5pm to wire the money"}) == []
    heard = api.call("POST", "/utterances", {"text": "remind me to unload it when the dishwasher finishes"})
    [due] = api.call("POST", "/reports", {"text": "The dishwasher has finished."})
    assert [due["id"]] == heard["understood"]["intents"] == [intent["id"] for intent in api.call("GET", "/intents")]


def test_intents_and_the_current_procedure(api, assistant):
    [intent] = tell(api, DESCALE)["intents"]
    edited = api.call("PATCH", f"/intents/{intent}", {"when": "tomorrow at 9am", "goal": "buy filters"})
    assert (edited["goal"], edited["due"][10:19]) == ("buy filters", "T09:00:00")
    assert api.call("POST", f"/intents/{intent}/cancel")["outcome"] == "cancelled"
    assert (api.call("GET", "/intents"), len(api.call("GET", "/intents", all=True))) == ([], 1)

    add_procedure(assistant)
    narrate(api, "boil the water"), narrate(api, "grind the beans")
    [run] = api.call("GET", "/runs")
    assert [step["id"] for step in run["steps"] if step["state"] == "done"] == ["boil", "grind"]


def test_an_entry_with_any_id_shows_its_links_and_can_be_corrected(api, assistant, tmp_path):
    odd = "notes/2026?#1 é"
    rows = [
        {"id": odd, "time": "2026-03-01 09:00", "text": "My passport is in the desk drawer."},
        {"id": "later", "time": "2026-04-01 09:00", "text": "I moved my passport to the safe."},
    ]
    assistant.ingest(write_lines(tmp_path / "history.jsonl", rows), for_video=False)
    path = "/entries/notes%2F2026%3F%231%20%C3%A9"
    entry = api.call("GET", path)
    assert (entry["time"], entry["notes"][0]["superseded_by"]) == ("2026-03-01T09:00:00+01:00", "later")
    links = {(link["id"], link["relation"], link["forward"]) for link in entry["links"]}
    assert ("later", "supersedes", False) in links and "passport" in {link["id"] for link in entry["links"]}
    assert [each["id"] for each in api.call("GET", "/entries", show="facts")] == ["later", odd]

    api.call("PATCH", "/entries/later", {"text": "I moved my passport to the attic."})
    assert api.call("GET", "/recall", query='"attic" AND *', k=1)[0]["id"] == "later"
    api.call("PATCH", "/entries/later", {"triggers": ["suitcase"]})
    assert [each["id"] for each in api.call("GET", "/entries", show="cues")] == ["later"]
    assert "attic" in narrate(api, "open the suitcase")["hint"]["text"]


def test_forgetting_is_shown_first_and_leaves_no_word_while_the_server_runs(api, home):
    tell(api, KETTLE), tell(api, "Zanzibar is where the money is.", None), narrate(api, "count the doubloons")
    found = api.call("POST", "/forget", {"when": "the last ten minutes"})
    assert (found["erased"], found["count"], found["entries"][0]["text"]) == (False, 2, "count the doubloons")
    assert files_with(home, "zanzibar")
    before = api.call("GET", "/state")["erasure"]
    assert (
        api.call("POST", "/forget", {"since": found["since"], "until": found["until"], "confirm": True})["count"] == 2
    )
    assert not files_with(home, "zanzibar", "doubloon") and api.call("GET", "/state")["erasure"] != before
    assert [r["text"] for r in read_lines(api.get("/api/export").text) if r["type"] == "entry"] == [KETTLE]


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "cause"),
    [
        ("POST", "/forget", {"confirm": True}, 422, "Say what to forget"),
        ("POST", "/forget", {"search": " ", "confirm": True}, 422, "search: It is blank"),
        ("POST", "/forget", {"ids": ["nope"], "confirm": True}, 404, "nothing was erased"),
        ("POST", "/receipts", {"hint_id": "nope"}, 404, "no hint"),
        ("POST", "/tell", {"text": "hello", "at": "soon"}, 422, "cannot read 'soon'"),
        ("POST", "/narrations", {"text": "x" * (limits.ENTRY_CHARS + 1)}, 422, "20000"),
        ("POST", "/frames", {}, 409, "--no-video"),
        ("PATCH", "/controls", {"quiet_hours": "25:00-07:00"}, 422, 'quiet_hours: Give them as "22:00-07:00"'),
    ],
)
def test_bad_input_is_refused_with_its_cause(api, method, path, body, status, cause):
    response = api.request(method, f"/api{path}", json=body)
    assert response.status_code == status and cause in response.json()["detail"]


@pytest.mark.parametrize(
    ("body", "kind", "cause"),
    [
        ('{"text": "hello"}', "application/x-www-form-urlencoded", "Content-Type: application/json"),
        ("{text}", "application/json", "not valid JSON, at character 2"),
    ],
)
def test_a_body_that_is_not_json_is_named_as_such(api, body, kind, cause):
    response = api.post("/api/tell", content=body, headers={"Content-Type": kind})
    assert response.status_code == 422 and cause in response.json()["detail"]


def test_frames_give_a_hint_and_a_pause_refuses_all_that_is_captured(serve, assistant):
    assistant.tell(CAT, EARLIER)
    api = serve(video=True)
    assert api.post("/api/frames", content=b"GIF89a").json()["detail"] == "The frame is neither JPEG nor PNG."
    with api.listening() as events:
        until(lambda: api.send_frame("chelsea").is_success and (time.sleep(0.2) or events["hint"]))
        assert "cat scratches" in events["hint"][0]["text"]
        assert api.get("/api/view").content.startswith(b"\xff\xd8")

        assistant.control(paused=True)  # As another program would.
        stored = assistant.find()
        assert api.send_frame("coffee").status_code == 409
        assert {
            api.post(f"/api/{way}", json={"text": "pour tea"}).status_code for way in ("narrations", "utterances")
        } == {409}
        until(lambda: events["state"][-1]["capture"] == "paused")
    assert api.get("/api/view").status_code == 204 and assistant.find() == stored
    assert tell(api, KETTLE)["id"]


def test_a_pause_hangs_up_on_the_source(serve, tmp_path):
    with MjpegServer(write_stills(tmp_path / "clip.mp4", ("chelsea", 30)), login="me:hunter2") as camera:
        api = serve(source=camera.url, video=True)
        until(lambda: api.get("/api/view").status_code == 200 and camera.viewers == 1)
        assert "hunter2" not in api.get("/api/state").text and api.send_frame("coffee").status_code == 409
        api.call("PATCH", "/controls", {"paused": True})
        until(lambda: camera.viewers == 0, 10)
        assert api.get("/api/view").status_code == 204
        api.call("PATCH", "/controls", {"paused": False})
        until(lambda: api.get("/api/view").status_code == 200 and camera.viewers == 1)


def test_the_state_names_each_way_out_but_no_secret(serve, server):
    assert serve().call("GET", "/state")["outlets"] == []
    hook = {"webhook": "http://me:hunter2@127.0.0.1:9/hook/hunter2?key=hunter2", "does": "turn on the light"}
    api = serve(models={"profile": "endpoint"}, endpoint={"url": server.url, "uses": ["cues"]}, actions={"porch": hook})
    endpoint, webhook = api.call("GET", "/state")["outlets"]
    assert "is sent your notes" in endpoint and webhook.startswith('The webhook "porch" at 127.0.0.1:9 is sent')
