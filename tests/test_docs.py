"""The manual's snippets and commands work as they are written, and so do the examples."""

import ast
import dataclasses
import inspect
import json
import re
import runpy
import shlex
import shutil
import sys
import textwrap
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest

import tgait
from tgait import cli, datasets, registry
from tgait.data import convert
from tgait.datasets import GaitDataset, SyntheticWalks
from tgait.models import GaitModel
from tgait.recipes import Recipe, load_ablation, load_recipe, parse_overrides
from tgait.training import experiment

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("datasets/*.md")])
EXAMPLES = sorted(ROOT.glob("examples/*.py"))
WEBCAM = ROOT / "examples" / "webcam.py"
BLOCK = re.compile(r"^ *```(\S*)[^\n]*\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)

# What needs a download, a GPU or MediaPipe is only parsed.
OUT_OF_REACH = re.compile(
    r"bandai|egait(?!16)|ewalk|kgbd|kth|psymo|casiab-paper(?!.*synthetic)|owner/name|torchrun|\.mp4",
    re.I,
)
SLOW_COMMANDS = ("demo", "evaluate", "export", "fit")
TINY_ATTCFEN = {"stream_widths": [], "joined_widths": [8], "heads": 2, "image_widths": [2, 4, 4]}


def write_bvh(path, walk):
    """Each joint hangs from the root, and is placed by position channels."""
    root, *joints = walk.skeleton.joints
    body = "{\nOFFSET 0 0 0\nCHANNELS 3 Xposition Yposition Zposition\n"
    children = "".join(f"JOINT {joint}\n{body}}}\n" for joint in joints)
    head = f"HIERARCHY\nROOT {root}\n{body}{children}}}\nMOTION\nFrames: {walk.num_frames}\n"
    pose = walk.pose.numpy().copy()
    pose[:, 1:] -= pose[:, :1]
    path.parent.mkdir(parents=True, exist_ok=True)
    header = f"{head}Frame Time: {1 / walk.fps:.6f}"
    np.savetxt(path, pose.reshape(len(pose), -1), "%.4f", header=header, comments="")


def write_markers(path, walk):
    """A C3D or TRC file, with three more markers whose names say nothing."""
    names = [*walk.skeleton.joints, "M01", "M02", "M12"]
    pose = 1000 * walk.pose[:, [*range(16), 3, 3, 12]].numpy()
    if path.suffix == ".c3d":
        import ezc3d

        file = ezc3d.c3d()
        file["parameters"]["POINT"]["RATE"]["value"] = [walk.fps]
        file["parameters"]["POINT"]["LABELS"]["value"] = names
        file["data"]["points"] = np.concatenate([pose, np.ones_like(pose[..., :1])], 2).T
        return file.write(str(path))
    lines = [
        "PathFileType\t4\t(X/Y/Z)\twalk.trc",
        "DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits",
        f"{walk.fps}\t{walk.fps}\t{len(pose)}\t{len(names)}\tmm",
        "Frame#\tTime\t" + "\t\t\t".join(names),
        "\t\t" + "\t".join(f"X{n}\tY{n}\tZ{n}" for n in range(1, len(names) + 1)),
    ]
    for frame, row in enumerate(pose.reshape(len(pose), -1)):
        lines.append("\t".join(map(str, [frame + 1, frame / walk.fps, *row])))
    return path.write_text("\n".join(lines) + "\n")


def write_acclaim(folder):
    """Two straight legs that swing."""
    legs = "".join(
        f"begin\nname {side}femur\ndirection 0 -1 0\nlength 7\naxis 0 0 0 XYZ\ndof rx\nend\n"
        for side in "lr"
    )
    root = "order TX TY TZ RX RY RZ\naxis XYZ\nposition 0 0 0\norientation 0 0 0"
    (folder / "07.asf").write_text(
        f":units\nlength 0.45\nangle deg\n:root\n{root}\n:bonedata\n{legs}"
        ":hierarchy\nbegin\nroot lfemur rfemur\nend\n"
    )
    frames = (f"{n}\nroot 0 16 {n} 0 0 0\nlfemur {n}\nrfemur {-n}\n" for n in range(1, 6))
    (folder / "07_01.amc").write_text(":FULLY-SPECIFIED\n:DEGREES\n" + "".join(frames))


def write_estimates(folder):
    [walk] = SyntheticWalks(1, 1, seconds=1, silhouettes=True, skeleton="halpe26")

    def keypoints(skeleton):
        pixels = convert(walk, skeleton).image_pose.numpy()
        return (
            np.pad(pixels, [(0, 0), (0, 0), (0, 1)], constant_values=0.9).reshape(30, -1).tolist()
        )

    (folder / "openpose_frames").mkdir()
    for n, points in enumerate(keypoints("body25")):
        frame = {"version": 1.3, "people": [{"pose_keypoints_2d": points}]}
        (folder / "openpose_frames" / f"walk_{n:012}_keypoints.json").write_text(json.dumps(frame))
    found = [
        {"image_id": f"{n}.jpg", "keypoints": points, "score": 2.0, "idx": 2}
        for n, points in enumerate(keypoints("coco17"))
    ]
    (folder / "alphapose-results.json").write_text(json.dumps(found))
    np.save(folder / "poses.npy", convert(walk, "h36m17").pose.numpy())


def write_labelled(folder, walks):
    table = walks.table[["label", "subject"]].copy()
    table["file"] = ["ada_monday.bvh", *(f"{n}.bvh" for n in range(1, len(walks)))]
    for name, walk in zip(table["file"], walks, strict=True):
        write_bvh(folder / name, walk)
    table = table.assign(Aufnahme=table["file"], Stimmung=table["label"])
    table.to_csv(folder / "labels.csv", index=False)


@pytest.fixture(scope="module", autouse=True)
def brief_training():
    """Every fit takes two steps, and every synthetic set is small."""
    build_trainer, build = experiment.build_trainer, experiment.build
    render_casiab = datasets.render_casiab
    brief = {"max_epochs": 1, "limit_train_batches": 2, "accelerator": "cpu"}

    def smaller(spec, kind, **offered):
        if spec["name"] == "AttCFEN":
            spec = spec | TINY_ATTCFEN
        elif spec["name"] == "SyntheticWalks":
            spec = spec | {"people": 6, "walks_each": 4, "seconds": 2}
        return build(spec, kind, **offered)

    def few_people(*arguments, **options):
        call = inspect.signature(render_casiab).bind(*arguments, **options)
        call.arguments.update(train_people=2, test_people=2, views=(0, 90), seconds=0.4)
        return render_casiab(**call.arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            experiment, "build_trainer", lambda own, *rest: build_trainer(own | brief, *rest)
        )
        patch.setattr(experiment, "build", smaller)
        patch.setattr(datasets, "render_casiab", few_people)
        patch.setattr(registry, "_CLASSES", dict(registry._CLASSES))
        yield


@pytest.fixture(scope="module")
def workplace(tmp_path_factory):
    """The files and models that the pages name, and the slow commands that were run beside them."""
    folder, done = tmp_path_factory.mktemp("manual"), set()
    write_labelled(folder / "walks", SyntheticWalks(4, 4, seconds=2))
    write_labelled(folder / "new_walks", SyntheticWalks(3, 4, seconds=2, seed=1))
    write_labelled(folder / "people", SyntheticWalks(6, 3, seconds=2, label="person"))
    write_labelled(folder / "other_people", SyntheticWalks(2, 2, seconds=2, label="person", seed=1))
    own, other = SyntheticWalks(1, 2, seed=2)
    for name in ("walk.bvh", "visitor.bvh", "ada/1.bvh"):
        write_bvh(folder / name, own)
    write_bvh(folder / "ada/2.bvh", other)
    for name in ("walk.c3d", "treadmill.c3d", "walk.trc", "balance.trc"):
        write_markers(folder / name, own)
    tgait.write(own, folder / "walk.npz")
    write_acclaim(folder)
    write_estimates(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        run_command("tgait fit --config emotion --data.root walks --out runs/emotion", done)
        run_command("tgait fit --config identity --data.root people --out runs/identity", done)
    return folder, done


def my_tracker():
    [walk] = SyntheticWalks(1, 1, skeleton="mediapipe33")
    return ((frame / walk.fps, "ada", pose) for frame, pose in enumerate(walk.pose))


def check_recipe(recipe):
    """The classes that it names exist, and take its arguments."""
    for spec, kind in ((recipe.data, GaitDataset), (recipe.model, GaitModel)):
        arguments = dict(spec)
        inspect.signature(registry.lookup(arguments.pop("name"), kind)).bind_partial(**arguments)


def run_command(line, done):
    words = shlex.split(line, comments=True)
    if words[0] == "torchrun":
        from torch.distributed.run import parse_args

        launch = parse_args(words[1:])
        words = [launch.training_script, *launch.training_script_args]
    words = words[1:]  # Wildcards are left to tgait, as on Windows.
    args, rest = cli._parser().parse_known_args(words)
    assert "overrides" in args or not rest, line
    if "config" in args:
        for config in np.atleast_1d(args.config).tolist():
            check_recipe(load_recipe(config, parse_overrides(rest)))
            if getattr(args, "ablation", None):
                load_ablation(args.ablation, config, parse_overrides(rest))

    if OUT_OF_REACH.search(line.partition(" #")[0]) or tuple(words) in done:
        return
    if words[0] in SLOW_COMMANDS:
        done.add(tuple(words))
    if words[0] == "fit" and args.out:  # Another page may have finished a run of this name.
        shutil.rmtree(args.out / "model", ignore_errors=True)
    assert cli.main([*words, "--seeds=1", "--folds=2"] if words[0] == "evaluate" else words) == 0, (
        line
    )


def run_python(source, name, names):
    tree = ast.parse(source, name)
    if OUT_OF_REACH.search(re.sub("#.*", "", source)):
        tree.body = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    exec(compile(tree, name, "exec"), names)


def name_of(path):
    return path.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_a_page_works_as_written(page, workplace, monkeypatch):
    folder, done = workplace
    monkeypatch.chdir(folder)
    Path("people.db").unlink(missing_ok=True)
    shutil.rmtree("synthetic-casiab", ignore_errors=True)
    text, names = page.read_text("utf-8"), {"__name__": "snippet", "my_tracker": my_tracker}
    for block in BLOCK.finditer(text):
        language, source = block[1], textwrap.dedent(block[2])
        if language == "python":
            # The blank lines make a traceback's line numbers the page's.
            run_python("\n" * text.count("\n", 0, block.start(2)) + source, str(page), names)
        elif language == "yaml":
            named = re.match(r"# (\S+\.yaml)", source)
            path = Path(named[1] if named else "unnamed.yaml")
            path.write_text(source, "utf-8")
            check_recipe(load_recipe(path))
        elif language != "text":
            commands = r"^(?:\$ |python -m |\.venv/bin/)?((?:tgait \w|torchrun ).*)"
            for line in re.findall(commands, source.replace("\\\n", ""), re.MULTILINE):
                run_command(line, done)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_commands_named_in_passing_exist(page, capsys):
    for command, rest in re.findall(r"`tgait (\w+)([^`]*)`", page.read_text("utf-8")):
        with pytest.raises(SystemExit, match="0"):
            cli.main([command, "--help"])
        options = re.findall(r"--[\w.-]+", capsys.readouterr().out)
        for option in re.findall(r"--[\w.-]+", rest):
            assert option in options or option[2:].split(".")[0] in vars(Recipe()), (command, rest)


def test_the_readme_picture_is_drawn_from_the_demo(workplace, monkeypatch):
    folder, done = workplace
    monkeypatch.chdir(folder)
    run_command("tgait demo", done)
    monkeypatch.setattr(sys, "argv", ["overview.py", "runs/demo", "overview.png"])
    runpy.run_path(str(ROOT / "docs" / "overview.py"))
    assert plt.imread("overview.png").shape == plt.imread(ROOT / "docs" / "overview.png").shape


def test_the_table_of_settings_is_whole_and_true():
    text = (ROOT / "docs" / "recipes.md").read_text("utf-8")
    listed = dict(re.findall(r"^\| `([\w.]+)` \| (?:`(.*?)` )?\|", text, re.MULTILINE))
    defaults = {}
    for name, value in vars(Recipe()).items():
        section = vars(value) if dataclasses.is_dataclass(value) else {"": value}
        for key, default in section.items():
            shown = "" if default in (None, [], {}) else str(default)
            defaults[f"{name}.{key}".rstrip(".")] = shown
    assert listed == defaults


def test_nothing_says_to_install_tgait_from_an_index():
    # The name is not ours on PyPI.
    for path in [*PAGES, *EXAMPLES, *ROOT.glob("tgait/**/*.py")]:
        assert not re.search(r"pip install\W+tgait|tgait\[", path.read_text("utf-8")), path


def test_the_webcam_example_imports_names_that_exist():
    run_python(WEBCAM.read_text("utf-8").replace("import cv2", ""), str(WEBCAM), {"__name__": ""})


@pytest.mark.parametrize("example", [path for path in EXAMPLES if path != WEBCAM], ids=name_of)
def test_an_example_runs_and_draws(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [str(example)])
    monkeypatch.setattr(plt, "show", lambda: plt.savefig("shown.png"))
    plt.switch_backend("agg")
    runpy.run_path(str(example), run_name="__main__")
    plt.close("all")
    assert plt.imread("shown.png").std() > 0
