import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.testing import assert_close
from torch_geometric.data import Batch

import tgait
from tgait.data import GaitData
from tgait.models import GaitPart


@pytest.fixture
def benchmark_module(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1])
    return lambda name: import_module(f"benchmarks.{name}")


def test_the_stock_gaitpart_gives_the_same_output_and_gradient(benchmark_module):
    model = GaitPart(widths=(4, 8, 8), embedding=6)
    stock = benchmark_module("stock_gaitpart").StockGaitPart(model)
    images = torch.randint(256, (2, 7, 64, 44), dtype=torch.uint8)
    ours = model(Batch.from_data_list([GaitData(silhouette=frames) for frames in images]))
    theirs = stock(images)
    assert_close(ours, theirs, atol=1e-4, rtol=1e-4)
    gradients = (
        torch.autograd.grad(output.sin().sum(), next(network.parameters()))
        for output, network in ((ours, model.encoder), (theirs, stock.frame_network))
    )
    assert_close(*gradients, atol=1e-2, rtol=1e-2)


def test_every_synthetic_recording_is_read_whole(benchmark_module, tmp_path):
    for name, write in benchmark_module("formats").WRITERS.items():
        walk = tgait.read(write(tmp_path / name, 1), fps=30)
        assert walk.num_frames == 150, name
        assert walk.silhouette.any() if walk.pose is None else walk.pose.isfinite().all(), name


def test_peak_memory_counts_tensors_and_arrays_but_not_what_was_freed(benchmark_module):
    def job():
        for _ in range(3):
            torch.empty(4_000_000, dtype=torch.uint8), np.empty(2_000_000, np.uint8)

    assert benchmark_module("measure").peak_megabytes(job) == pytest.approx(6, abs=0.2)


def test_two_peers_may_name_their_packages_alike(benchmark_module, tmp_path):
    path = list(sys.path)
    for peer in ("first", "second"):
        (tmp_path / peer / "net").mkdir(parents=True)
        (tmp_path / peer / "net" / "model.py").write_text(f"import absent\nOWNER = {peer!r}")
        with benchmark_module("peers").importing_from(tmp_path / peer, {"absent": sys}):
            assert peer == import_module("net.model").OWNER
    assert not {"net", "absent"} & sys.modules.keys()
    assert sys.path == path
