import csv
import json
import re
import shutil
import subprocess
import sys

import pytest

import tgait
from tgait.cli import main
from tgait.datasets import SyntheticWalks
from tgait.nn.kernels.launch import Kernel


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("from tgait.cli import _parser; _parser().format_help()", "torch numpy"),
        ("import tgait.models", "pytorch_lightning matplotlib"),
        ("import tgait.inference", "pytorch_lightning matplotlib sklearn"),
    ],
)
def test_imports_stay_light(code, unwanted):
    script = f"import sys; {code}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "tgait" in loaded
    assert not set(unwanted.split()) & set(loaded)


def test_predict_goes_on_past_a_bad_file(emotion_run, styles, tmp_path, capsys):
    shutil.copy(styles / "0.npz", tmp_path / "b.npz")
    (tmp_path / "a.npz").write_bytes((styles / "0.npz").read_bytes()[:200])
    assert main(["predict", str(emotion_run / "model"), str(tmp_path), "--json"]) == 1
    out, err = capsys.readouterr()
    (answer,) = json.loads(out)
    expected = tgait.load(emotion_run).predict([styles / "0.npz"])[0].tolist()
    assert list(answer["probabilities"].values()) == pytest.approx(expected)
    assert answer["file"].endswith("b.npz")
    assert answer["strides"] >= 1
    assert len(err.splitlines()) == 1
    assert "a.npz" in err


@pytest.mark.parametrize(("files", "loads"), [(1, False), (11, True)])
def test_predict_loads_the_kernels_only_for_many_files(
    emotion_run, styles, monkeypatch, files, loads
):
    launches, call = [], Kernel.__call__
    monkeypatch.setattr(Kernel, "__call__", lambda *given: launches.append(call(*given)))
    assert (
        main(["predict", str(emotion_run), *(str(styles / f"{n}.npz") for n in range(files))]) == 0
    )
    assert bool(launches) == loads


def test_a_file_name_stays_text_in_csv(emotion_run, styles, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(styles / "0.npz", "=1+1.npz")
    assert main(["predict", str(emotion_run), "=1+1.npz", "--csv"]) == 0
    (row,) = csv.DictReader(capsys.readouterr().out.splitlines())
    assert row["file"] == "'=1+1.npz"
    assert 0 <= float(row["probabilities.sad"]) <= 1


def test_test_scores_another_folder(emotion_run, tmp_path, capsys, write_folder):
    write_folder(tmp_path, SyntheticWalks(people=1, walks_each=2, seed=1), ["angry", "happy"])
    assert main(["test", "--data.root", str(tmp_path), str(emotion_run / "model"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)[0]["walks"] == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--config emotion", "--data.root"),
        ("--config emotoin", "nor one of"),
        ("--config emotion --data.root {} --model.width 3", "GaitCycFormer: .*width"),
        ("--config emotion --data.root {} --trainer.max_epochs soon", "max_epochs"),
        ("--config emotion --data.root {} --fps 30", "no setting is named fps; try data.fps"),
        ("--config emotion --data.root {} --optimizer.rl 1", "try optimizer.lr"),
        ("--config emotion --data.root {} --model.blocks 64", "blocks=64.*wrong type"),
        ("--config emotion --data.root {} --seed", "--name value"),
        ("--config emotion --data.root {}/absent", "absent"),
    ],
)
def test_a_mistake_gets_one_line(styles, tmp_path, capsys, arguments, cause):
    words = [word.format(styles) for word in arguments.split()]
    assert main(["fit", "--out", str(tmp_path / "run"), *words]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert re.search(cause, line)
    assert not (tmp_path / "run").exists()


def test_a_users_file_registers_its_classes(tmp_path, styles, capsys, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "refusing.py").write_text(
        "import tgait\n"
        "from torch_geometric.transforms import BaseTransform\n"
        "@tgait.register\n"
        "class Refuse(BaseTransform):\n"
        "    def forward(self, walk): raise walk.error('my own transform ran')\n"
    )
    arguments = ["--config=emotion", f"--data.root={styles}", "--transforms=[{name: Refuse}]"]
    assert main(["--import", str(tmp_path / "refusing.py"), "fit", *arguments]) == 1
    assert "my own transform ran" in capsys.readouterr().err


def test_a_paper_recipe_prints_the_published_figure(tmp_path, styles, capsys):
    small = "--model.backbone [8] --model.blocks [8] --trainer.max_epochs 1 --data.name WalkFolder"
    arguments = ["--config", "ewalk-paper", "--data.root", str(styles), "--out", str(tmp_path)]
    assert main(["fit", *arguments, *small.split()]) == 0
    out = capsys.readouterr().out
    assert "published: accuracy 83.4%" in out
    assert "deviation:" in out
