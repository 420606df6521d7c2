"""A training step and inference for each model, at its published size.

"stock" is the same network written plainly with PyTorch's modules, and checked to give the same
output. A peer's own code gets the same batch, and is checked to have as many parameters, within 1%.
STEP's is handed its affective features, which tgait works out in each step. A uniform batch has one
length of walk and of cycle. In a ragged one, walks go down to half the length and cycles vary by a
third either way. At 10x the walks are ten times as long.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import torch
from torch import nn
from torch_geometric.data import Batch

from benchmarks.measure import GROWTH, Bench, Job, growth, table
from benchmarks.peers import PEERS, Network
from benchmarks.stock_gaitpart import StockGaitPart
from benchmarks.stock_models import StockModel
from tgait import models
from tgait.data import GaitData, PaddedView
from tgait.registry import build
from tgait.training.trainer import native_precision

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
HALF = {"bf16-mixed": "bf16", "16-mixed": "fp16"}.get(native_precision())
DTYPES = {"fp32": None, "bf16": torch.bfloat16, "fp16": torch.float16}


class Case(NamedTuple):
    """A model's usual batch, and what makes its stock twin."""

    walks: int
    frames: int
    cycle: int
    stock: Callable[[nn.Module], nn.Module] | None = None
    num_classes: int | None = 4
    skeleton: str = "egait16"


CASES = {
    "GaitCycFormer": Case(8, 48, 12, StockModel),
    "STGCN": Case(8, 48, 12, StockModel, skeleton="coco18"),
    # Where a block has fewer frames than its kernel, the peer's backward pass crashes oneDNN.
    "STEP": Case(4, 240, 60),
    "GaitGraph": Case(8, 60, 30, num_classes=None, skeleton="coco17"),
    "AttCFEN": Case(4, 30, 15),
    "GaitPart": Case(8, 30, 15, StockGaitPart, num_classes=None),
    "GaitSet": Case(4, 30, 15, num_classes=None),
}


def random_walk(model: models.GaitModel, frames: int, cycle: int, spread: int) -> GaitData:
    """Make random inputs in cycles of ``cycle`` frames, give or take ``spread``."""
    lengths = torch.randint(cycle - spread, cycle + spread + 1, (frames,))
    number = torch.repeat_interleave(lengths)
    phase = (torch.arange(len(number)) - (lengths.cumsum(0) - lengths)[number]) / lengths[number]
    start = int(torch.randint(cycle, ())) if spread else 0
    kept = slice(start, start + frames)
    walk = GaitData(fps=30, cycle=number[kept], phase=phase[kept])
    if "pose" in model.inputs:
        walk.skeleton, walk.pose = model.skeleton, torch.randn(frames, len(model.skeleton), 3)
    if "silhouette" in model.inputs:
        walk.silhouette = 255 * (torch.rand(frames, 64, 44) > 0.7).to(torch.uint8)
    return walk


def batch(case: Case, model: models.GaitModel, ragged: bool, scale: int = 1) -> Batch:
    """Make a uniform or a ragged batch."""
    longest, spread = case.frames * scale, case.cycle // 3 if ragged else 0
    lengths = torch.linspace(longest, longest / 2 if ragged else longest, case.walks).round().int()
    walks = [random_walk(model, length, case.cycle, spread) for length in lengths.tolist()]
    return Batch.from_data_list(walks).to(DEVICE)


def step(model: nn.Module, inputs: tuple, train: bool, precision: str) -> Job:
    """Give a training step, or a pass of inference."""
    optimiser, dtype = torch.optim.SGD(model.parameters(), lr=1e-6), DTYPES[precision]

    def job() -> None:
        model.train(train)
        with torch.inference_mode(not train), torch.autocast(DEVICE.type, dtype, bool(dtype)):
            output = model(*inputs)
        if train:
            output.float().square().mean().backward()
            optimiser.step()
            optimiser.zero_grad()
        if DEVICE.type == "cuda":
            torch.cuda.synchronize()

    return job


def stock_twin(case: Case, model: models.GaitModel, uniform: Batch) -> Network:
    """Give the stock network and its form of the batch, once it is seen to agree with tgait's."""
    [key], stock = model.inputs, case.stock(model).to(DEVICE)
    dense = PaddedView(uniform).pad(uniform[key])
    inputs = (dense, case.cycle) if key == "pose" else (dense,)
    with torch.no_grad():
        ours, theirs = model.eval()(uniform), stock.eval()(*inputs)
    torch.testing.assert_close(ours, theirs, rtol=0, atol=5e-3 * float(theirs.abs().max()))
    return stock, inputs


def peer_twin(name: str, checkout: Path, model: models.GaitModel, uniform: Batch) -> Network:
    """Give a peer's network and its form of the batch, once it is seen to be of tgait's size."""
    peer, inputs = PEERS[name].build(checkout, PaddedView(uniform))
    with torch.no_grad():
        ours, theirs = (
            [sum(map(torch.numel, network.parameters())), network.eval()(*arguments).numel()]
            for network, arguments in ((model, (uniform,)), (peer.to(DEVICE), inputs))
        )
    torch.testing.assert_close(ours, theirs, rtol=0.01, atol=0)
    return peer, inputs


def rows(bench: Bench, name: str, checkout: Path | None) -> Iterator[list[object]]:
    """Measure one model. Only its last row, the way that training runs it, is also taken at 10x."""
    case, native = CASES[name], HALF or "fp32"
    offered = {"num_classes": case.num_classes, "skeleton": case.skeleton}
    model = build({"name": name}, models.GaitModel, **offered).to(DEVICE)
    uniform = batch(case, model, ragged=False)
    ragged, *longer = (batch(case, model, True, scale) for scale in bench.scales)
    stock, peer = ("stock", "fp32", "uniform"), (checkout and checkout.name, "fp32", "uniform")
    ways = {stock: stock_twin(case, model, uniform)} if case.stock else {}
    if checkout:
        ways[peer] = peer_twin(name, checkout, model, uniform)
    ways["tgait", "fp32", "uniform"] = ways["tgait", native, "uniform"] = model, (uniform,)
    ways["tgait", native, "ragged"] = model, (ragged,)

    for mode, train in (("training", True), ("inference", False)):
        jobs = [step(*ways[way], train, precision=way[1]) for way in ways]
        costs = dict(zip(ways, bench.costs(jobs, rounds=2), strict=True))
        large = bench.costs([step(model, (walks,), train, native) for walks in longer])
        for (code, precision, kind), cost in costs.items():
            label = [f"{name}, {case.walks} x {case.frames}", mode, code, precision, kind]
            compared = costs if (code, kind) == ("tgait", "uniform") else {}
            speed_ups = [
                compared[way].ms / cost.ms if way in compared else None for way in (stock, peer)
            ]
            yield [*label, *speed_ups, *growth(cost, *(large if kind == "ragged" else ()))]


def run(bench: Bench) -> None:
    """Print the table."""
    checkouts = {
        name: bench.peers / peer.name
        for name, peer in PEERS.items()
        if bench.peers and (bench.peers / peer.name).is_dir()
    }
    if absent := sorted({PEERS[name].repository for name in PEERS.keys() - checkouts}):
        print(f"\nSkipped, for want of a checkout in `--peers FOLDER`: {', '.join(absent)}.")
    labels = ["model, walks x frames", "mode", "code", "precision", "batch"]
    table(
        [*labels, "speed-up: stock", "speed-up: peer", *GROWTH],
        (row for name in CASES for row in rows(bench, name, checkouts.get(name))),
    )
