"""A few of the kills of `benchmarks/kills.py`. It forks, so it has a process of its own."""

import json
import subprocess
import sys

from support import ROOT

SCRIPT = """if True:
    import json, random, sqlite3, sys
    from contextlib import closing
    from dataclasses import replace
    from pathlib import Path

    import kills

    scratch, rng, found = Path(sys.argv[1]), random.Random(0), {"places": [], "faults": []}
    loaded, jobs = kills.prepare(scratch, rng, entries=6)
    for job in jobs.values():
        home, outcome = kills.kill(job, scratch, rng, in_write=True)
        found["places"].append(outcome.place)
        found["faults"] += kills.faults_of(job, home, outcome)

    def tampered(name, sql, outcome):
        with closing(sqlite3.connect((home := kills.fresh_home(scratch)) / "egocue.db")) as db:
            db.executescript(sql)
        return " ".join(kills.faults_of(jobs[name], home, outcome))

    silent = replace(outcome, out=[], err=[], has_returned=False)
    found |= {name: tampered(name, "", job.whole) for name, job in jobs.items()}
    found["half"] = tampered("forget", "PRAGMA foreign_keys = ON; DELETE FROM entries WHERE id = 'm3'", silent)
    found["index"] = tampered("ingest", "INSERT INTO entry_words (entry_words) VALUES ('delete-all')", silent)
    print(json.dumps(found))
"""


def test_kills_leave_no_fault_and_the_checks_would_find_one(tmp_path):
    result = subprocess.run([sys.executable, "-c", SCRIPT, tmp_path], cwd=ROOT / "benchmarks", capture_output=True)
    assert not result.returncode, result.stderr.decode()
    found = json.loads(result.stdout)
    assert not found["faults"] and len(found["places"]) == 3
    assert "acknowledged, and is not done" in found["ingest"]
    assert "is not in the log" in found["run"] and "is lost" in found["run"]
    assert "acknowledged, and zanzibarite is in egocue.db" in found["forget"]
    assert "half done" in found["half"] and "after the next opening, quorlimbex is in" in found["half"]
    assert "the text index entry_words" in found["index"]
