import json
import signal
from datetime import UTC, datetime, timedelta

from running import Running
from serving import Client
from support import read_lines, until


def test_run_serve_and_tell_share_a_home_and_each_reminder_is_given_once(assistant, egocue, home):
    assistant.control()
    (home / "settings.toml").write_text("[policy]\ngap_seconds = 0\n")
    with Running("--json") as run, Running("--port", 0, "--no-video", "--json", command="serve") as serve:
        until(lambda: serve.out), run.says("Waiting")
        overdue = (datetime.now(UTC) - timedelta(minutes=2)).isoformat()
        with Client(**json.loads(serve.out[0])) as api:
            egocue("tell", "remind me in one minute to call Sam", "--at", overdue)
            until(lambda: run.out)  # Nobody listens to the server, so it leaves this one alone.
            with api.listening() as events:
                for goal in ("feed the fish", "post the letter", "water the basil"):
                    api.call("POST", "/tell", {"text": f"remind me in one minute to {goal}", "at": overdue})
                until(lambda: len(run.out) + len(events["hint"]) == 4)
                for hint in events["hint"]:
                    api.call("POST", "/receipts", {"hint_id": hint["id"]})
                until(lambda: api.call("GET", "/intents") == [])
                assert serve.stop(signal.SIGTERM) == run.stop(signal.SIGTERM) == 0
    assert "Sam" in read_lines(run.out[0])[0]["text"]
    assert [hint.status for hint in assistant.log()] == ["delivered"] * 4
    assert serve.err[-2:] == ["Nothing leaves this machine.\n", "Stopped.\n"]
