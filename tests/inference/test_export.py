"""Export of trained models. tests/models/test_contract.py exports every network."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from torch import nn

import tgait
from tgait.cli import main
from tgait.data import Skeleton
from tgait.datasets import SyntheticWalks
from tgait.inference import Recognizer, export, export_onnx, onnx_inputs
from tgait.models import GaitModel
from tgait.nn import masked_mean

ROOT = Path(__file__).parents[2]
STORED = ROOT / "tests" / "stored" / "v1"


@pytest.fixture(scope="module")
def walks():
    long, short = SyntheticWalks(1, 2, seconds=5, silhouettes=True, image_size=(48, 64), seed=5)
    return [long, short.take(slice(20)), short.take(slice(1))]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    assert main(["export", str(shutil.copytree(STORED / "emotion", folder / "emotion"))]) == 0
    assert main(["export", str(STORED / "identity"), "--out", str(folder / "identity.onnx")]) == 0
    assert {path.name for path in folder.iterdir()} == {"emotion", "emotion.onnx", "identity.onnx"}
    return folder


@pytest.mark.parametrize(
    ("name", "output", "method", "statistic"),
    [
        ("emotion", "probabilities", Recognizer.predict, "temperature"),
        ("identity", "embedding", Recognizer.embed, "whitening_matrix"),
    ],
)
def test_the_graph_gives_the_recognizers_answer(exported, walks, name, output, method, statistic):
    recognizer = tgait.load(STORED / name, "cpu")
    session = onnxruntime.InferenceSession(exported / f"{name}.onnx")
    assert len(onnx_inputs(recognizer, walks[0])["mask"]) > 2
    found = [session.run([f"pooled_{output}"], onnx_inputs(recognizer, w))[0][0] for w in walks]
    np.testing.assert_allclose(found, method(recognizer, walks), rtol=0, atol=1e-4)
    del recognizer.statistics[statistic]
    assert not np.allclose(found, method(recognizer, walks), atol=1e-3)


def test_the_file_describes_itself(exported):
    session = onnxruntime.InferenceSession(exported / "emotion.onnx")
    metadata = {k: json.loads(v) for k, v in session.get_modelmeta().custom_metadata_map.items()}
    assert metadata["classes"] == ["angry", "happy", "neutral", "sad"]
    assert metadata["config"]["skeleton"]["joints"] == list(Skeleton.of("egait16").joints)
    shapes = {value.name: value.shape for value in session.get_inputs() + session.get_outputs()}
    assert shapes["x"] == ["rows", 16, "frames", 9]
    assert (shapes["probabilities"], shapes["pooled_probabilities"]) == (["rows", 4], [1, 4])


def test_the_file_names_no_path_and_no_person(exported):
    content = (exported / "identity.onnx").read_bytes()
    people = [json.dumps(name) for name in tgait.load(STORED / "identity").classes]
    for private in (".py", "site-packages", str(ROOT), "stack_trace", *people):
        assert private.encode() not in content


def test_the_manuals_snippets_build_the_tables_and_run_the_graph(exported, walks, monkeypatch):
    monkeypatch.chdir(exported)
    tgait.write(walks[0], "walk.npz")
    page = (
        (ROOT / "docs" / "deployment.md")
        .read_text("utf-8")
        .replace("runs/emotion/model", "emotion")
        .replace("walk.bvh", "walk.npz")
    )
    names = {}
    for snippet in re.findall(r"```python\n(.*?)```", page.partition("\n## Sharing")[0], re.DOTALL):
        exec(snippet, names)
    recognizer, session = names["recognizer"], names["session"]
    np.testing.assert_allclose(names["probabilities"], recognizer.predict(walks[0]), atol=1e-4)

    recognizer.window, recognizer.views = None, ()
    cycles = [(walk.cycle.numpy(), walk.phase.numpy()) for walk in map(recognizer.prepare, walks)]
    inputs = onnx_inputs(recognizer, walks) | names["cycle_tables"](cycles)
    found = session.run(["probabilities"], inputs)[0]
    np.testing.assert_allclose(found, recognizer.predict(walks), rtol=0, atol=1e-4)


@tgait.register
class MeanPose(GaitModel):
    """A user's own model, which can have a fault that shows only in export."""

    def __init__(self, fault=None):
        super().__init__()
        self.skeleton, self.fault = Skeleton.of("egait16"), fault
        self.project, self.head = nn.Linear(3, 2), nn.Identity()

    def tensors(self, view):
        return {"x": view.features(["position"]), "mask": view.mask, "absent": None}

    def encode(self, x, mask, absent):
        if self.fault == "branches" and x.sum() > 0:
            x = -x
        if self.fault == "differs" and torch.compiler.is_compiling():
            x = x + 0.01
        return self.project(masked_mean(x, mask))


def test_a_users_model_is_exported_and_left_as_it_was(tmp_path, walks):
    recognizer = Recognizer(MeanPose(), [])
    assert export_onnx(recognizer, tmp_path / "own.onnx") < 1e-5
    assert recognizer.model.training
    session = onnxruntime.InferenceSession(tmp_path / "own.onnx")
    found = session.run(["embedding"], onnx_inputs(recognizer, walks))[0]
    np.testing.assert_allclose(found, recognizer.embed(walks), atol=1e-4)
    with pytest.raises(ValueError, match="one or more walks"):
        onnx_inputs(recognizer, [])


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("branches", "MeanPose cannot be exported"), ("differs", "differs from PyTorch")],
)
def test_a_failed_export_leaves_the_earlier_one_and_nothing_else(tmp_path, capfd, fault, cause):
    path = tmp_path / "model.onnx"
    path.write_text("earlier")
    with pytest.raises(ValueError, match=rf"\A.*model\.onnx: .*{cause}.*\Z"):
        export_onnx(Recognizer(MeanPose(fault), []), path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "earlier")
    assert capfd.readouterr() == ("", "")


def test_the_command_refuses_in_one_line(tmp_path, capsys, monkeypatch):
    folder = shutil.copytree(STORED / "emotion", tmp_path / "model")
    assert main(["export", str(folder), "--out", str(folder / "model.safetensors")]) == 1
    assert capsys.readouterr().err.endswith("ends in .onnx\n")
    monkeypatch.setattr(export, "find_spec", lambda name: None)
    assert main(["export", str(folder)]) == 1
    assert capsys.readouterr().err.endswith('pip install ".[onnx]"\n')
