import asyncio
import os
import sys

from mcp import Client, StdioServerParameters
from support import DESCALE


def test_the_tools_work_through_the_sdks_client(assistant):
    assistant.tell("My passport is in the desk drawer.", "2026-05-01")
    command = StdioServerParameters(command=sys.executable, args=["-m", "egocue", "mcp"], env=dict(os.environ))

    async def talk():
        async with Client(command) as client:
            calls = [
                ("tell", {"text": DESCALE}),
                ("intents", {}),
                ("recall", {"query": "passport", "k": 1}),
                ("ask", {"question": "where is my passport?"}),
                ("tell", {"text": "\x07"}),
            ]
            return (await client.list_tools()).tools, [await client.call_tool(*call) for call in calls]

    tools, (told, intents, recalled, answer, refused) = asyncio.run(talk())
    reads = {tool.name: tool.annotations.read_only_hint for tool in tools}
    assert reads == {"recall": True, "ask": True, "tell": False, "intents": True}
    [intent] = intents.structured_content["result"]
    assert told.structured_content["intents"] == [intent["id"]] == [each.id for each in assistant.intents()]
    [entry] = recalled.structured_content["result"]
    assert (entry["text"], entry["time"]) == ("My passport is in the desk drawer.", "2026-05-01T00:00:00+02:00")
    assert answer.structured_content["evidence"] == [entry["id"]]
    assert refused.is_error and "missing or empty" in refused.content[0].text
