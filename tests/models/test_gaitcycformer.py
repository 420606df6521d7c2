"""GaitCycFormer, and the ST-GCN that it starts with."""

import copy
import json
import runpy
from pathlib import Path

import pytest
import torch
from torch.export import Dim
from torch.testing import assert_close
from torch_geometric.data import Batch

from tgait.data import GaitData, PaddedView
from tgait.models import STGCN, GaitCycFormer, GaitModel
from tgait.registry import build, spec_of


def small(**switches):
    sizes = {"backbone": (8, 8), "blocks": (16, 16), "heads": 2}
    return GaitCycFormer(4, "egait16", **sizes | switches)


MODELS = {
    "whole": small,
    "backbone alone": lambda: small(blocks=()),
    "no intra": lambda: small(intra=False, encoding="harmonic"),
    "no inter": lambda: small(inter=False, encoding=None),
    "vanilla": lambda: small(attention="vanilla", encoding="vanilla"),
    "streams": lambda: small(streams=("position", "velocity", "bone_length")),
    "ST-GCN": lambda: STGCN(4, "egait16", widths=(8, 8, 16, 32)),
}


@pytest.fixture(params=MODELS)
def model(request):
    return MODELS[request.param]()


def walk_of(frames, length, start=0):
    index = torch.arange(frames) + start
    cycles = {"cycle": index // length, "phase": index % length / length}
    return GaitData(torch.randn(frames, 16, 3), "egait16", 30, **cycles)


@pytest.fixture
def walks():
    return [walk_of(23, 7, start=9), walk_of(1, 5), walk_of(10, 30, start=4), walk_of(16, 4)]


def size(model):
    return sum(parameter.numel() for parameter in model.parameters())


def test_the_defaults_have_the_published_sizes():
    assert size(STGCN(4, "egait16")) == 3_073_316
    assert size(STGCN(60, "ntu25")) == 3_098_832
    paper = GaitCycFormer(4, "egait16")
    assert paper.head.in_features == 320
    assert round(size(paper), -5) == 3_500_000


@pytest.mark.parametrize("name", ["whole", "ST-GCN"])
def test_equals_the_network_of_stock_modules(name):
    references = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "stock_models.py")
    model, walks = MODELS[name]().double(), [walk_of(20, 5) for _ in range(3)]
    for parameter in model.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    stock = references["StockModel"](model).double()
    batch = Batch.from_data_list(walks).apply(torch.Tensor.double, "pose")
    poses = batch.pose.requires_grad_().view(3, 20, 16, 3)
    for training in (True, False):
        both = model.train(training)(batch), stock.train(training)(poses, 5)
        results = [[y, *torch.autograd.grad(y.sin().sum(), batch.pose)] for y in both]
        assert_close(*results, atol=1e-4, rtol=1e-4)


def test_a_walk_scores_the_same_alone_and_in_any_batch(model, walks):
    model(Batch.from_data_list(walks))  # moves the running statistics off their start
    model.eval()
    alone = torch.cat([model(walk) for walk in walks])
    for picked in ([0, 1, 2, 3], [3, 1], [2, 2]):
        with torch.inference_mode():
            assert_close(model(Batch.from_data_list([walks[i] for i in picked])), alone[picked])


def test_what_the_padding_holds_changes_nothing_in_training(model, walks):
    tensors = model.tensors(PaddedView(Batch.from_data_list(walks)))
    noise = 50 * torch.randn_like(tensors["x"]) * ~tensors["mask"][:, None, :, None]
    results = []
    for x in (tensors["x"], tensors["x"] + noise):
        twin = copy.deepcopy(model)
        logits = twin.head(twin.encode(**tensors | {"x": x}))
        gradients = torch.autograd.grad(logits.square().sum(), list(twin.parameters()))
        results.append([logits, gradients, twin.state_dict()])
    assert_close(*results)


def test_it_is_rebuilt_from_json(model, walks):
    twin = build(json.loads(json.dumps(spec_of(model))), GaitModel)
    twin.load_state_dict(model.state_dict())
    assert_close(twin(walks[0]), model(walks[0]))


def test_it_learns_under_autocast(walks):
    model, batch = small(dropout=0.1), Batch.from_data_list(walks)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.02)
    for _ in range(20):
        with torch.autocast("cpu"):
            loss = torch.nn.functional.cross_entropy(model(batch), torch.arange(4))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    assert loss < 0.1


@pytest.mark.parametrize(("attention", "matters"), [("cycle", True), ("vanilla", False)])
def test_only_cycle_attention_reads_where_the_cycles_are_cut(attention, matters):
    model, walk = small(attention=attention, encoding=None).eval(), walk_of(24, 6)
    recut = walk_of(24, 8)
    recut.pose = walk.pose
    assert torch.equal(model(walk), model(recut)) != matters


def test_one_exported_graph_takes_any_batch(walks):
    model = small(blocks=(16,)).eval()
    first, other = (
        model.tensors(PaddedView(Batch.from_data_list(some)))
        for some in (walks, [walk_of(40, 9, start=2), walk_of(31, 12)])
    )
    expected = model.encode(**other)
    model.forward = model.encode
    free = {name: {0: Dim.DYNAMIC, 2 if name == "x" else 1: Dim.DYNAMIC} for name in first}
    graph = torch.export.export(model, (), first, dynamic_shapes=free).module()
    assert_close(graph(**other), expected)


@pytest.mark.parametrize(
    ("switches", "cause"),
    [
        ({"heads": 3}, "16 cannot be split among 3 heads"),
        ({"encoding": "learnt"}, "no position encoding is named 'learnt'"),
        ({"attention": "full"}, "'cycle' or 'vanilla'"),
        ({"intra": False, "inter": False}, "needs intra, inter or both"),
        ({"backbone": ()}, "positive widths"),
    ],
)
def test_bad_arguments_are_refused(switches, cause):
    with pytest.raises(ValueError, match=cause):
        small(**switches)


def test_moments_are_only_taken_of_vectors():
    with pytest.raises(ValueError, match="must each be a vector"):
        GaitCycFormer(4, "egait16", covariance_streams=["velocity", "bone_length"])
