"""What every model must do, whichever it is."""

import copy

import numpy as np
import onnxruntime
import pytest
import torch
from torch.nn import functional as F
from torch_geometric.data import Batch
from torch_geometric.loader import DataLoader

import tgait
from tgait import models
from tgait.data import GaitData, PaddedView, Skeleton
from tgait.datasets import SyntheticWalks
from tgait.inference import Recognizer, export_onnx, onnx_inputs, save
from tgait.models import STGCN, AttCFEN, GaitCycFormer, GaitModel, GaitPart
from tgait.nn import CovarianceHead
from tgait.registry import build
from tgait.transforms import AlignSilhouettes

TINY = {
    "AttCFEN": {
        "streams": [["position", "sway"]],
        "stream_widths": [],
        "joined_widths": [8],
        "heads": 2,
        "image_widths": [2, 4, 8],
        "parts": 2,
        "posture_streams": ["bone_length"],
        "embedding": 6,
    },
    "GaitCycFormer": {"backbone": [6], "blocks": [8], "heads": 2, "covariance_streams": ["bone"]},
    "GaitGraph": {"widths": [6, 8], "reduction": 2, "embedding": 6},
    "GaitPart": {"widths": [2, 4, 8], "parts": 2, "embedding": 6},
    "GaitSet": {"widths": [2, 4, 4], "embedding": 3},
    "STEP": {"widths": [4, 8], "kernel_size": 5},
    "STGCN": {"widths": [4, 8]},
}
STICK = Skeleton(
    ["hub", "left_paw", "right_paw", "nose", "tail"],
    [("hub", "left_paw"), ("hub", "right_paw"), ("hub", "nose"), ("hub", "tail")],
)
BODIES = {"egait16": ("egait16", 3), "coco17 in 2D": ("coco17", 2), "five joints": (STICK, 3)}
LENGTHS = (13, 1, 6, 2)
CLOSE = {"rtol": 1e-4, "atol": 1e-4}


def random_walk(frames, cycle_frames=4, skeleton="egait16", dims=3):
    index = torch.arange(frames) + 2
    return GaitData(
        torch.randn(frames, len(Skeleton.of(skeleton)), dims),
        skeleton,
        fps=3.0,
        silhouette=(torch.rand(frames, 64, 8) * torch.rand(64, 1) * 255).byte(),
        cycle=index // cycle_frames,
        phase=index % cycle_frames / cycle_frames,
    )


def tiny_model(name, skeleton="egait16", dims=3, num_classes=3):
    """Make a model whose norms no longer start out as zero or as the identity."""
    spec = {"name": name, **TINY[name]}
    model = build(spec, GaitModel, num_classes=num_classes, skeleton=skeleton, dims=dims)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
        known = Batch.from_data_list([random_walk(n, 4, skeleton, dims) for n in (5, 9, 7)])
        embeddings = model.embed(known)
    if isinstance(model.head, CovarianceHead):
        model.head.fit(embeddings, torch.arange(3))
    return model.eval()


@pytest.fixture(params=TINY)
def name(request):
    return request.param


@pytest.fixture(params=BODIES)
def body(request):
    return BODIES[request.param]


@pytest.fixture
def model(name, body):
    return tiny_model(name, *body)


@pytest.fixture
def walks(body):
    return [random_walk(frames, 3 + number, *body) for number, frames in enumerate(LENGTHS)]


def test_no_model_is_missing():
    public = {
        name
        for name, value in vars(models).items()
        if isinstance(value, type) and issubclass(value, GaitModel) and value is not GaitModel
    }
    assert set(TINY) == public == set(models.__all__) - {"GaitModel"}


def test_a_walk_scores_the_same_alone_and_in_any_batch(model, walks):
    with torch.no_grad():
        alone = torch.cat([model(walk) for walk in walks])
    assert alone.shape == (len(walks), 3)
    assert torch.pdist(alone).min() > 1e-3, "the walks must differ for the rest to mean anything"
    for order, size in (([0, 1, 2, 3], 4), ([3, 1, 0, 2], 3), ([2, 2, 1, 1], 2)):
        loader = DataLoader([walks[number] for number in order], batch_size=size)
        torch.testing.assert_close(torch.cat([*map(model, loader)]), alone[order], **CLOSE)


def test_padding_stays_out_of_training(model, walks):
    batch = Batch.from_data_list(walks)
    wider = PaddedView(batch)
    wider.mask = F.pad(wider.mask, (0, 5))
    littered = model.tensors(wider)
    for name in {"x", "posture", "motion"} & set(littered):
        littered[name].transpose(1, 2)[~wider.mask] = 50
    if "silhouette" in littered:
        littered["silhouette"][~wider.mask] = 255

    other = copy.deepcopy(model.train())
    torch.testing.assert_close(other.encode(**littered), model.embed(batch), **CLOSE)
    torch.testing.assert_close(other.state_dict(), model.state_dict(), **CLOSE)


@pytest.mark.parametrize("bf16", [False, True], ids=["fp32", "bf16"])
@pytest.mark.parametrize("one_frame", [False, True], ids=["ragged", "one frame"])
def test_every_parameter_gets_a_finite_gradient(model, walks, one_frame, bf16):
    walks[0].pose[2], walks[0].silhouette[4] = torch.nan, 0
    for some in (walks[1:2], walks[1:2] * 2) if one_frame else (walks, walks[:1]):
        model.train().zero_grad()
        with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
            loss = F.cross_entropy(model(Batch.from_data_list(some)), torch.arange(len(some)) % 3)
        loss.backward()
        parameters = model.named_parameters()
        assert not [name for name, p in parameters if p.grad is None or not p.grad.isfinite().all()]
        assert all(buffer.isfinite().all() for buffer in model.buffers())


def test_bf16_stays_near_single_precision(model, walks):
    batch = Batch.from_data_list(walks)
    exact = model.embed(batch)
    with torch.autocast("cpu", torch.bfloat16):
        rough = model.embed(batch)
    assert (rough - exact).norm() < 0.1 * exact.norm()


def test_saving_and_loading_change_nothing(model, walks, tmp_path):
    recognizer = Recognizer(model, ["a", "b", "c"])
    save(recognizer, tmp_path / "model")
    loaded = tgait.load(tmp_path / "model", "cpu")
    assert (type(loaded.model), loaded.skeleton) == (type(model), model.skeleton)
    assert torch.equal(loaded.embed(walks), recognizer.embed(walks))
    expected = model(Batch.from_data_list(walks)).softmax(1)
    torch.testing.assert_close(loaded.predict(walks), expected, **CLOSE)


def test_onnx_agrees_at_other_sizes_than_those_exported(name, tmp_path):
    recognizer = Recognizer(tiny_model(name), ["a", "b", "c"])
    export_onnx(recognizer, tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    for rows in ([(1, 1)], [(1, 4)] * 2, [(2, 9)], [(16, 8)] * 4, [(70, 31), (1, 3), (29, 2)] * 2):
        walks = [random_walk(*row) for row in rows]
        for walk in walks:
            walk.silhouette = F.pad(walk.silhouette, (18, 18))
        outputs = session.run(["probabilities", "embedding"], onnx_inputs(recognizer, walks))
        np.testing.assert_allclose(outputs[0], recognizer.predict(walks), rtol=0, atol=1e-4)
        np.testing.assert_allclose(outputs[1], recognizer.embed(walks), rtol=0, atol=1e-4)


def test_without_classes_a_model_gives_its_embedding(name):
    model, walk = tiny_model(name, num_classes=None), random_walk(4)
    walk.cycle = walk.phase = None
    assert torch.equal(model(walk), model.embed(walk))


def test_a_walk_of_the_wrong_kind_is_refused(name):
    model = tiny_model(name)
    for key in model.inputs:
        lacking = random_walk(3)
        lacking[key] = None
        with pytest.raises(ValueError, match=f"^the walk has no {key}$"):
            model(Batch.from_data_list([lacking]))
    if "pose" in model.inputs:
        with pytest.raises(ValueError, match=r"^the walk is on .*coco17.*, but the model on"):
            model(random_walk(3, skeleton="coco17"))


class TestPublicCalls:
    """The models at their published sizes, built with every default left as it is."""

    @pytest.fixture(autouse=True)
    def _no_gradients(self):
        with torch.no_grad():
            yield

    @pytest.fixture(scope="class")
    @staticmethod
    def filmed():
        walks = SyntheticWalks(1, 2, seconds=0.1, silhouettes=True, skeleton="coco17")
        return [walks[0], walks[1].take(slice(2))]

    @pytest.mark.parametrize("kind", [GaitCycFormer, STGCN])
    def test_bare_poses_give_logits(self, kind):
        walks = [GaitData(pose=torch.randn(n, 16, 3), skeleton="egait16", fps=30.0) for n in (5, 3)]
        batch = next(iter(DataLoader(walks, batch_size=2)))
        assert kind(num_classes=4, skeleton="egait16")(batch).shape == (2, 4)

    def test_aligned_silhouettes_give_parts(self, filmed):
        batch = Batch.from_data_list([*map(AlignSilhouettes(), filmed)])
        assert GaitPart()(batch).shape == (2, 16, 128)
        model = AttCFEN(num_classes=74, skeleton="coco17")
        assert batch.cycle is None
        assert model(batch).shape == (2, 74)
        batch.cycle, batch.phase = (
            torch.tensor([0, 0, 1, 7, 7]),
            torch.tensor([0, 0.5, 0, 0.2, 0.4]),
        )
        assert model.embed(batch).shape == (2, 17, 128)

    def test_attcfen_says_in_one_line_what_it_cannot_take(self, filmed):
        model = AttCFEN(num_classes=74, skeleton="coco17")
        unphased = random_walk(3, skeleton="coco17")
        unphased.phase = None
        for walk, cause in (
            (filmed[0], "not 120x160: apply AlignSilhouettes"),
            (random_walk(3, skeleton="coco17", dims=2), "the pose is 2D, but the model takes 3D"),
            (unphased, "the walk has no phase"),
        ):
            with pytest.raises(ValueError, match=rf"\A.*{cause}.*\Z"):
                model(Batch.from_data_list([walk]))

    @pytest.mark.parametrize("size", [(240, 320), (768, 1024), (1280, 720), (128, 160), (44, 64)])
    def test_a_cameras_frames_are_not_taken_for_aligned_ones(self, size):
        with pytest.raises(ValueError, match="apply AlignSilhouettes"):
            GaitPart()(GaitData(silhouette=torch.zeros(1, *size, dtype=torch.uint8)))
