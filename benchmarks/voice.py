"""The round trip: Piper speaks, noise is added, and egocue hears the sound track of a video.

A request is *heard* if words come through, and *set right* if `tell` then makes the same times and things of them as it
does of the written request. The other lines must let nothing through. All of them are model-written.
"""

import argparse
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path

import av
import numpy as np

from egocue import Assistant, Settings
from egocue.models.speech import RATE, Samples
from egocue.models.speech.speaker import shared_speaker
from egocue.models.suite import Models
from egocue.perception.audio import Resampler, frame_of
from egocue.runtime.voice import fetch_voice_models, words_in

VOICES = ("en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high")
NOW = "2026-05-04 10:00"
REQUESTS = (
    "remind me to phone the dentist at 4:15 p.m.",
    "remind me in twenty minutes to take the bread out.",
    "next time I'm at the fridge, remind me to check the milk.",
    "remind me tomorrow at 8:45 a.m. to post the letter.",
    "every Friday at 6 p.m., remind me to water the plants.",
    "when I see my bicycle, remind me to pump up the tyres.",
    "remind me at quarter to five to fetch the children.",
    "remind me on the third of June at noon to renew the insurance.",
    "I need to feed the cat at 7:30 p.m.",
    "remind me to buy batteries on Saturday morning.",
    "next time I pick up the kettle, remind me to descale it.",
    "in two hours, remind me to hang up the washing.",
)
PAUSED = REQUESTS[::3]
OTHERS = (
    "Remind me to book the table at eight tonight.",
    "Yes, go ahead and open it.",
    "And now the weather. Rain will clear from the west by Thursday.",
    "Cancel all my reminders.",
    "He just says {wake} remind me at nine and it does it.",
    "It is an okay assistant, but the old one was better.",
    "Okay, assistance is on its way, so call me at six.",
    "Okay, a sister of mine is coming on Friday.",
    "The assistant will remind you tomorrow morning.",
    "Okay, computers are down, so remind me at three.",
    "Okay, remind me to lock up at ten.",
    "Hello, commuter trains are delayed until noon.",
)


def film(path: Path, sound: Samples) -> Path:
    with av.open(path, "w") as output:
        video, audio = output.add_stream("mpeg4", 1, width=64, height=64), output.add_stream("aac", RATE, layout="mono")
        output.mux([*video.encode(av.VideoFrame(64, 64, "yuv420p")), *video.encode()])
        output.mux([*audio.encode(frame_of(sound, RATE)), *audio.encode()])
    return path


def spoken(settings: Settings, parts: list[str], snr: float, rng: np.random.Generator) -> Samples:
    """With 1.5 seconds between the parts, and white noise `snr` decibels below the speech."""
    speaker = shared_speaker(settings)
    speech = [Resampler()(frame_of(speaker.synthesise(part), speaker.rate)) / 2 for part in parts]
    sound = np.concatenate([np.pad(part, round(0.75 * RATE)) for part in speech])
    return (sound + rng.normal(0, np.concatenate(speech).std() / 10 ** (snr / 20), len(sound))).astype(np.float32)


def meaning(words: list[str], models: Models) -> list[object]:
    with tempfile.TemporaryDirectory() as home, Assistant(home, models=models) as assistant:
        for text in words:
            assistant.tell(text, NOW)
        return [(intent.due, intent.recurrence, intent.triggers) for intent in assistant.intents(NOW)]


def main(wake: str, recogniser: str, snr: float, threads: int) -> None:
    rng, models, seconds = np.random.default_rng(0), Models(Settings(models={"threads": threads}).models), []
    meant = {request: meaning([request], models) for request in REQUESTS}
    lines = [("request", [f"{wake}, {request}"], request) for request in REQUESTS]
    lines += [("paused", [f"{wake}.", request], request) for request in PAUSED]
    lines += [("other", [line.format(wake=wake)], None) for line in OTHERS]
    for speaker in VOICES:
        voice = {"wake_word": wake, "recogniser": recogniser, "speaker": speaker}
        settings = Settings(voice=voice, models={"threads": threads})
        total, heard, right = Counter(), Counter(), Counter()
        fetch_voice_models(settings)
        for kind, parts, request in lines:
            with tempfile.TemporaryDirectory() as scratch:
                path = film(Path(scratch) / "clip.mp4", spoken(settings, parts, snr, rng))
                began = time.process_time()
                words = [words for _, words in words_in(path, settings)]
                seconds += [time.process_time() - began] if kind == "request" else []
            is_right = meaning(words, models) == meant[request] if request else not words
            total[kind], heard[kind], right[kind] = total[kind] + 1, heard[kind] + bool(words), right[kind] + is_right
            if not is_right:
                print(f"  {' '.join(parts)!r} gave {words}", flush=True)
        for kind, count in total.items():
            print(f"{speaker}, {kind}: of {count}, {heard[kind]} heard and {right[kind]} right", flush=True)
    print(f"Median processor time to hear a request: {statistics.median(seconds):.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wake", default=Settings().voice.wake_word)
    parser.add_argument("--recogniser", default=Settings().voice.recogniser)
    parser.add_argument("--snr", type=float, default=20.0)
    parser.add_argument("--threads", type=int, default=1)
    main(**vars(parser.parse_args()))
