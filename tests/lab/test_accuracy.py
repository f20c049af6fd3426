"""A small seeded slice, so that accuracy cannot fall unnoticed. The floors stand three cases under the measure."""

from egocue.datasets.building import Recipe, build_cases
from egocue.datasets.cases import CaseFolder
from egocue.datasets.loading import load_dataset
from egocue.datasets.scenarios import read_bank
from egocue.lab import history_cache
from egocue.lab.evaluation import evaluate
from egocue.lab.player import Setup

STRICT, QUIET = 48, 82


def test_accuracy_on_a_thousand_entries(data, tmp_path, models, monkeypatch):
    monkeypatch.setattr(history_cache, "cache_folder", lambda: tmp_path / "cache")
    recipe = Recipe(seed=7, wearers=4, scenarios=20, entries=250)
    build_cases(load_dataset(data / "epic_kitchens_100"), read_bank(), tmp_path / "cases", recipe)
    report = evaluate(CaseFolder(tmp_path / "cases"), tmp_path / "out", Setup(), models=models).report
    assert report.strict.value >= STRICT, report.outcomes
    assert report.quiet.value >= QUIET, report.outcomes
