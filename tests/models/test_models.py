import shutil
import subprocess
import sys

import numpy as np
import pytest
from support import photograph

from egocue.core.errors import ModelError
from egocue.core.settings import ModelSettings
from egocue.models.hub import fingerprint, model_folder
from egocue.models.language import foreign_language
from egocue.models.pixels import to_pixels
from egocue.models.spans import ranked_spans
from egocue.models.step_reader import log_odds
from egocue.models.suite import Models
from egocue.models.thesaurus import thesaurus


def test_siglip_on_onnx_agrees_with_the_original(models):
    import torch
    from transformers import AutoTokenizer, SiglipModel

    folder, image = model_folder(ModelSettings().image_encoder), photograph("chelsea")
    ids = AutoTokenizer.from_pretrained(folder)(["a sleepy kitten"], padding="max_length", max_length=64).input_ids
    with torch.no_grad():
        original = SiglipModel.from_pretrained(folder)(torch.tensor(ids), torch.from_numpy(to_pixels(image, 224)))
    assert models.tower("onnx-fp32")(to_pixels(image, 224))[0, 0] @ original.image_embeds[0].numpy() > 0.999
    assert models.image_encoder.looks(["A sleepy kitten"])["A sleepy kitten"] @ original.text_embeds[0].numpy() > 0.999


def test_padding_does_not_change_a_result(models):
    short, long = "My ladder wobbles.", "A far longer sentence about nothing in particular. " * 9
    assert models.text_encoder.encode([short])[0] @ models.text_encoder.encode([long, short])[1] > 0.999
    assert models.reader.read([short])[0].kinds == pytest.approx(models.reader.read([long, short])[1].kinds, abs=0.002)
    (alone,), (other, padded) = models.step_reader.read([short]), models.step_reader.read([long, short])
    assert log_odds(alone, other) == pytest.approx(log_odds(padded, other), abs=0.002)


def test_the_step_reader_tells_doing_a_step_from_handling_its_things(models):
    texts = ["Whisk the eggs", "beating two eggs with a fork", "put the eggs in the fridge", "sweep the floor"]
    step, *told = models.step_reader.read(texts)
    assert [log_odds(step, words) > 0 for words in told] == [True, False, False]


def test_the_captioner_describes_a_photograph(models):
    assert "cat" in models.captioner.caption(photograph("chelsea"))


def test_a_model_is_known_again_in_a_local_folder(tmp_path, models):
    shutil.copytree(model_folder(ModelSettings().text_encoder), tmp_path / "copy")
    assert fingerprint(model_folder(str(tmp_path / "copy"))) == models.text_encoder.fingerprint


def test_wrong_folders_are_explained(tmp_path):
    with pytest.raises(ModelError, match="no such model folder"):
        model_folder(str(tmp_path / "absent"))
    with pytest.raises(ModelError, match=r"must hold config\.json"):
        model_folder(str(tmp_path))
    with pytest.raises(ModelError, match="adapters fit"):
        _ = Models(ModelSettings(reader=ModelSettings().text_encoder)).reader
    with pytest.raises(ModelError, match="adapters fit"):
        _ = Models(ModelSettings(step_reader=ModelSettings().reader)).step_reader


def test_a_missing_model_without_a_network_says_what_to_download(egocue, tmp_path):
    result = egocue("tell", "hello", ok=False, HF_HUB_CACHE=str(tmp_path / "empty"), HF_HUB_OFFLINE="1")
    assert "hf download sentence-transformers/all-MiniLM-L6-v2" in result.stderr


def test_cached_models_open_no_socket():
    program = """
import sys
attempts = []
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        attempts.append(event)
        raise OSError("no network")
sys.addaudithook(refuse)
from egocue.cli import main
sys.argv = ["egocue", "doctor"]
try:
    main()
finally:
    print("attempts", attempts)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.returncode, result.stdout.count(" runs\n")) == (0, 8), result.stdout
    assert "attempts []" in result.stdout


def test_onnx_runtime_keeps_no_telemetry(models, tmp_path):
    # Its uploader is native code, which the audit hook above cannot see, but it first queues events in the home folder.
    model = models.export("text_encoder").folder / "model.onnx"
    script = "import sys; from egocue.models.sessions import open_session; open_session(sys.argv[1], 1)"
    (user := tmp_path / "user").mkdir()
    subprocess.run([sys.executable, "-c", script, model], env={"HOME": str(user)}, check=True)
    assert list(user.iterdir()) == []


def test_spans_keep_words_whole_and_do_not_overlap():
    text, offsets = "don't stop me", [(0, 0), (0, 3), (3, 4), (4, 5), (6, 10), (11, 13)]
    logits = np.zeros((6, 3), np.float32)
    logits[:, 2] = [9, -1, 0, 5, -4, 2]
    assert ranked_spans(text, offsets, logits, 2) == [((0, 5), 4), ((11, 13), 2)]


def test_the_thesaurus_takes_the_longest_name():
    found = thesaurus().mentions("Boxed the knives on the coffee table, by Bo's eggplants")
    assert [mention.thing for mention in found] == ["knife", "coffee table", "aubergine"]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Ich bin allergisch gegen Erdnüsse", "de"),
        ("我对花生过敏", "zh"),
        ("take tortillas, pour salsa", None),
        ("ok", None),
        ('Joanna said: "See ya Nate!"', None),
        ("🙂 123", None),
    ],
)
def test_other_languages_are_noticed(text, language):
    assert foreign_language(text) == language
