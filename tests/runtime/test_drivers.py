from datetime import UTC, datetime

from support import write_lines

from egocue import Decision, Observation, Tick
from egocue.core.progress import silent
from egocue.runtime.drivers import Moment, drive
from egocue.runtime.sources import source_moments

START = datetime(2026, 6, 1, tzinfo=UTC)


def play(moments, *, streaming):
    """Each step takes 2.5 s. Gives what was decided on, and when the decision was ready."""
    clock = [0.0]

    def step(event, now, t):
        clock[0] += 2.5
        return Decision(now, "")

    turns = drive(step, iter(moments), START, print, streaming=streaming, timer=lambda: clock[0])
    return [(turn.event and turn.event.text, turn.t) for turn in turns if turn.event != Tick()]


def test_frames_that_arrive_while_it_thinks_are_dropped_in_streaming_only():
    frames = [Moment(t, lambda t=t: [Observation(f"frame {t}")], gone_at=t) for t in range(4)]
    assert play(frames, streaming=False) == [(f"frame {t}", t) for t in range(4)]
    assert play(frames, streaming=True) == [("frame 0", 2.5), (None, 1), (None, 2), ("frame 3", 5.5)]


def test_an_action_waits_until_the_next_begins_and_speech_is_never_dropped(tmp_path):
    lines = [{"t": 0, "text": "a"}, {"t": 1, "text": "b"}, {"t": 2, "text": "c"}, {"t": 2.2, "say": "hello"}]
    moments = source_moments(write_lines(tmp_path / "n.jsonl", lines), START, None, silent)
    assert play(moments, streaming=True) == [("a", 2.5), (None, 1), ("c", 5), ("hello", 7.5)]
