import json
import resource
import shutil
import subprocess
from contextlib import suppress

import pytest
from support import DESCALE, KETTLE, add_procedure, remember, see, watch
from typer.testing import CliRunner

from egocue import Assistant
from egocue.cli import app

NOTES = (
    KETTLE,
    DESCALE,
    "My passport is in the desk drawer.",
    "Moved my passport to the hall safe.",
    "Sam mowed the zanzibarite lawn yesterday.",
    *(f"{verb} the {thing}" for verb in ("wash", "dry", "stack", "move") for thing in ("cup", "pan", "bowl", "jar")),
)


@pytest.fixture(scope="session")
def original(tmp_path_factory, models):
    folder = tmp_path_factory.mktemp("original")
    (home := folder / "home").mkdir()
    (home / "settings.toml").write_text('timezone = "Europe/Berlin"\n')
    with Assistant(home, models=models) as assistant:
        remember(assistant, folder, *NOTES)
        add_procedure(assistant)
        assistant.correct_cue("m5", ["lawn mower"])
        see(assistant, "fill kettle", "2026-05-01 08:00")
        see(assistant, "lift kettle", "2026-05-01 08:01")
        watch(assistant, "boil the water", "grind the beans", start="2026-05-02T08:00")
        assistant.control(talkativeness=assistant.controls.talkativeness)
        return home, json.dumps(list(assistant.export()))


@pytest.fixture
def lived_in(original, home):
    """A home with something in nearly every table."""
    return shutil.copytree(original[0], home, dirs_exist_ok=True)


@pytest.fixture
def is_unchanged(original):
    return lambda assistant: json.loads(json.dumps(list(assistant.export()))) == json.loads(original[1])


@pytest.fixture
def command(models):
    """Runs in this process, where the models are loaded. An error for the wearer is raised."""
    return lambda *arguments: CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


class SmallDisk:
    def __init__(self, folder):
        self.folder, self._filler = folder, folder / "filler"

    def fill(self, leaving=0):
        self.free()
        self._filler.write_bytes(bytes(max(0, shutil.disk_usage(self.folder).free - leaving)))

    def free(self):
        self._filler.unlink(missing_ok=True)


class LimitedFiles:
    """Where nothing can be mounted, the kernel refuses each write past a size."""

    def __init__(self, folder):
        self.folder, self._limits = folder, resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill(self, leaving=0):
        logged = max((file.stat().st_size for file in self.folder.rglob("*-wal")), default=0)
        resource.setrlimit(resource.RLIMIT_FSIZE, (logged + leaving, self._limits[1]))

    def free(self):
        resource.setrlimit(resource.RLIMIT_FSIZE, self._limits)


@pytest.fixture
def disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    is_mounted = False
    with suppress(OSError):
        mount = ["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", folder]
        is_mounted = not subprocess.run(mount, capture_output=True).returncode
    made = (SmallDisk if is_mounted else LimitedFiles)(folder)
    yield made
    made.free()
    if is_mounted:
        subprocess.run(["umount", "--lazy", folder], check=True)
