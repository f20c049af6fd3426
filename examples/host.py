"""Pushes a video's frames to egocue as a camera's driver would: `python examples/host.py VIDEO`."""

import asyncio
import sys
import time

import av

from egocue import Assistant, Live, Receipt


def play(video: str, live: Live) -> None:
    with av.open(video) as container, live:
        began = time.monotonic()
        for frame in container.decode(video=0):
            time.sleep(max(0.0, began + frame.time - time.monotonic()))
            live.push(frame.to_ndarray(format="rgb24"), frame.time)
        live.wait()


async def main(video: str) -> None:
    with Assistant() as assistant:
        live = assistant.live()
        camera = asyncio.create_task(asyncio.to_thread(play, video, live))
        async for hint in live:
            print(hint.text)
            live.send(Receipt(hint.id))
        await camera


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
