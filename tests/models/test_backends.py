import json
import shutil
import subprocess
import sys
import tomllib

import numpy as np
import pytest
from support import CAT, ROOT, photograph, read_lines, write_stills

from egocue import EgocueError, Settings
from egocue.core.settings import ModelSettings
from egocue.models import picking
from egocue.models.any_vlm import AnyVLM
from egocue.models.captioner import PromptedCaptioner
from egocue.models.hub import model_folder
from egocue.models.picking import Trial
from egocue.models.pixels import to_pixels
from egocue.models.suite import Models

WORKSTATION = {"profile": "workstation", "device": "cpu", "backend": "torch-fp32", "batch": 4}


def test_every_back_end_gives_the_same_views(models):
    pixels = np.concatenate([to_pixels(photograph(name), 224) for name in ("chelsea", "hubble_deep_field")])
    exact = models.tower("onnx-fp32")(pixels)
    assert (models.tower("torch-fp32")(pixels) * exact).sum(-1).min() > 0.9999
    for backend, frames in (("onnx-int8", 2), ("torch-bf16", 1)):
        cosines = (models.tower(backend)(pixels[:frames]) * exact[:frames]).sum(-1)
        assert (cosines[:, 0].min() > 0.99, cosines.mean() > 0.98) == (True, True), backend


def test_the_fastest_true_back_end_is_picked():
    trials = [Trial("onnx-int8", 0.05, 0.75), Trial("torch-bf16", 0.07, 0.999), Trial("onnx-fp32", 0.1, 1)]
    assert picking.best(trials) == "torch-bf16"
    assert picking.best([Trial("torch-fp16", 0.01, float("nan")), trials[0]]) == "onnx-int8"


def test_weights_are_rounded_so_that_avx2_cannot_overflow():
    import torch

    from egocue.models.export.int8 import PAIR_LIMIT, rounded

    torch.manual_seed(0)
    weight, rows = torch.randn(256, 40), torch.randn(2000, 16) @ torch.randn(16, 256) + 0.1 * torch.randn(2000, 256)
    layer = rounded(weight, torch.zeros(40), rows)
    assert layer.weight.int().view(-1, 2, 40).sum(1).abs().max() <= PAIR_LIMIT
    plainly = (weight / layer.scale).round() * layer.scale
    errors = [(rows @ (near - weight)).std() for near in (layer.weight * layer.scale, plainly)]
    assert errors[0] < errors[1] / 2


def test_the_workstation_profile_batches_and_decides_as_the_edge_does(open_assistant, tmp_path):
    clip, said = write_stills(tmp_path / "clip.mp4", ("brick", 2), ("chelsea", 4)), []
    for name, chosen in (("edge", {}), ("workstation", WORKSTATION)):
        settings = Settings(models=chosen, perception={"captions": bool(chosen)})
        assistant = open_assistant(tmp_path / name, settings=settings, models=None)
        assistant.tell(CAT, "2026-05-01")
        said.append([(hint.t, hint.text) for hint in assistant.run(clip, "2026-06-01")])
    assert (len(said[0]), said[0]) == (1, said[1])
    assert any(record.get("text", "").startswith("A view of") for record in assistant.export())


def test_a_captioner_runs_through_its_own_processor(models):
    model = AnyVLM(model_folder(ModelSettings().captioner), models.hardware)
    assert "cat" in PromptedCaptioner(model).caption(photograph("chelsea"))


def test_a_missing_gpu_is_named():
    with pytest.raises(EgocueError, match="no device 'cuda:99'"):
        Models(ModelSettings(profile="workstation", device="cuda:99")).image_encoder.views(photograph("coffee"))


def test_an_exported_folder_needs_no_torch_no_hub_and_no_cache(egocue, home, tmp_path, monkeypatch):
    advice = egocue("models", "export", "my modèls").stdout
    assert len({path.stat().st_mode for path in (tmp_path / "my modèls").rglob("*") if path.is_file()}) == 1
    home.mkdir()
    (home / "settings.toml").write_text(advice[advice.index("[models]") :], encoding="utf-8")
    clip = write_stills(tmp_path / "clip.mp4", ("chelsea", 2), ("coffee", 3))
    commands = [
        ["tell", CAT],
        ["run", str(clip)],
        ["recall", "where did I last see a teaspoon?", "-k", "9"],
        ["procedures", "add", str(ROOT / "examples/coffee.yaml")],
        ["run", str(ROOT / "examples/coffee-run.jsonl")],
    ]
    program = f"""
import sys
sys.modules.update(dict.fromkeys(["torch", "transformers", "onnx", "huggingface_hub", "skimage", "decord"]))
sys.modules.update(dict.fromkeys(["ijson", "jinja2", "psutil", "scipy", "gymnasium", "tensorboardX"]))
from egocue.cli import app
for command in {commands!r}:
    app([*command, "--json"], standalone_mode=False)
"""
    for variable in ("EGOCUE_CACHE", "HF_HOME", "HF_HUB_CACHE"):
        monkeypatch.setenv(variable, str(tmp_path / "empty"))
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    told, hint, spoon, *others, _, warning = read_lines(result.stdout)
    assert "paper filter" in warning["text"]
    assert (hint["evidence"], "coffee" in spoon["text"]) == ([told["id"]], True)
    assert any(entry["text"].startswith("A view of") for entry in others)

    for later_part in ("step_reader", "reranker"):  # As in a folder from the first release.
        shutil.rmtree(tmp_path / "my modèls" / later_part)
    assert "only procedures need it" in egocue("doctor").stdout

    manifest = tmp_path / "my modèls/text_encoder/export.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"recipe": "older"}))
    assert "another version of egocue" in egocue("recall", "cat", ok=False).stderr
    shutil.rmtree(tmp_path / "my modèls")
    assert "egocue models export" in egocue("recall", "cat", ok=False).stderr


def test_the_edge_install_leaves_out_only_what_the_test_above_does_without():
    whole = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    edge = (ROOT / "requirements-edge.txt").read_text().splitlines()[1:]
    left_out = {line.partition(">")[0] for line in set(whole) ^ set(edge)}
    for_export = {"torch", "transformers", "onnx", "huggingface-hub", "scikit-image"}
    assert left_out == for_export | {"decord", "ijson", "jinja2", "mcp", "psutil", "gymnasium", "tensorboardx"}


def test_an_export_overwrites_nothing_of_the_users(egocue, tmp_path):
    (tmp_path / "reader").mkdir()
    assert "is in the way" in egocue("models", "export", ".", ok=False).stderr
