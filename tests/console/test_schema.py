import os
import re
import subprocess
import sys

from support import DESCALE, KETTLE

EXAMPLES = os.environ.get("EGOCUE_SCHEMA_EXAMPLES", "8")


def test_the_api_keeps_to_its_description(serve, assistant, tmp_path):
    assistant.tell(KETTLE, "2026-05-01")
    [intent] = assistant.tell(DESCALE, "2026-05-01").intents
    (tmp_path / "schemathesis.toml").write_text(f'[parameters]\nintent_id = "{intent}"\n')
    api = serve(console={"requests_per_second": 10_000})
    api.call("POST", "/narrations", {"text": "fill the kettle"})
    options = {
        "--header": f"Authorization: Bearer {api.token}",
        "--checks": "all",
        # No schema can say which words are a time, so some input that fits it is rightly refused.
        "--exclude-checks": "positive_data_acceptance",
        "--exclude-path": "/api/events",  # It never ends.
        "--max-examples": EXAMPLES,
        "--phases": "examples,coverage,fuzzing",
        "--seed": "1",
        "--generation-database": "none",
    }
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{api.url}/openapi.json"]
    result = subprocess.run(
        [*command, *(part for pair in options.items() for part in pair)], capture_output=True, text=True, cwd=tmp_path
    )
    assert result.returncode == 0 and re.search(r"Tested: 2\d", result.stdout), (
        result.stdout[-6000:] + result.stderr[-2000:]
    )
