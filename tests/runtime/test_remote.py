import json

import pytest
from chat_server import completion, has_frame, profile, prompt_of
from support import DESCALE, KETTLE, remember, see, write_stills

from egocue import EgocueError, Settings
from egocue.runtime.remote import check_server

DOUGH = "The wood for making dough flat gave me a splinter, so don't use it."
EARLIER = "2026-03-01T09:00:00"


def as_a_good_model(request):
    if "Describe" in prompt_of(request):
        return completion("A cup of coffee on a saucer.")
    if "response_format" in request:
        return completion(json.dumps({"things": ["rolling pin" if "dough" in prompt_of(request) else "kettles"]}))
    return completion("Yes.")


def test_a_url_without_the_profile_is_sent_nothing(server, open_assistant):
    assistant = open_assistant(settings=Settings(endpoint={"url": server.url, "model": "m"}))
    assistant.tell(KETTLE, EARLIER)
    assert see(assistant, "fill the kettle").hint
    assert not server.requests


def test_the_server_names_what_a_note_describes_and_hears_of_cues_alone(server, open_assistant, tmp_path):
    server.answer = as_a_good_model
    assistant = open_assistant(settings=profile(server.url, uses=["cues"]))
    remember(assistant, tmp_path, DOUGH, "Had lunch with Sam.", "My bike is blue.", DESCALE)
    hint = see(assistant, "pick up the rolling pin").hint
    assert hint.evidence == ("m1",) and "gave you a splinter" in hint.text
    [request] = server.requests
    assert DOUGH in prompt_of(request)


def test_a_trigger_is_not_added_twice(server, open_assistant):
    server.answer = lambda request: completion('{"things": ["kettle lids", "teapot", "teapots"]}')
    triggers = open_assistant(settings=profile(server.url)).tell(KETTLE, EARLIER).triggers
    assert sum("teapot" in trigger for trigger in triggers) == sum("lid" in trigger for trigger in triggers) == 1


def test_an_assistant_that_shares_its_models_does_not_share_its_server(server, open_assistant, tmp_path):
    open_assistant(tmp_path / "other", settings=profile(server.url))
    assert open_assistant().tell(KETTLE, EARLIER).triggers
    assert not server.requests


def test_a_video_is_captioned_and_verified_by_the_server(server, open_assistant, tmp_path):
    server.answer = as_a_good_model
    assistant = open_assistant(settings=profile(server.url, uses=["captions", "verification"]))
    assistant.tell("Coffee gives me heartburn, so I must not drink it.", EARLIER)
    [hint] = assistant.run(write_stills(tmp_path / "clip.mp4", ("coffee", 3)), "2026-06-01T09:00:00")
    assert "the server agrees" in " ".join(hint.trace)
    assert assistant.recall("saucer")[0].entry.text.startswith("A cup of coffee on a saucer.")
    assert all(map(has_frame, server.requests))


def test_a_dead_server_leaves_the_local_models_and_one_warning(server, open_assistant, tmp_path, caplog):
    server.__exit__()
    assistant = open_assistant(settings=profile(server.url))
    remember(assistant, tmp_path, KETTLE, DOUGH)
    assert see(assistant, "fill the kettle").hint
    [warning] = [record.message for record in caplog.records if record.levelname == "WARNING"]
    assert warning.startswith(f"{server.url}: no answer")


@pytest.mark.parametrize(
    ("with_frame", "finding"),
    [
        ((200, completion("Grey.")[1] | {"usage": {"prompt_tokens": 170}}), "takes an image in"),
        (completion("A cat."), "counts no tokens for an image"),
        ((500, {}), "takes no images"),
    ],
)
def test_the_check_tells_whether_the_server_sees(server, with_frame, finding):
    server.answer = lambda request: with_frame if has_frame(request) else completion("OK")
    assert finding in check_server(profile(server.url))


def test_the_check_names_what_is_wrong(server):
    server.answer = lambda request: (404, {"error": "no such model"})
    with pytest.raises(EgocueError, match="no such model"):
        check_server(profile(server.url))
