"""The peers' own networks, imported from checkouts of their repositories, with their own settings.

Each function takes a checkout and a uniform batch, and gives the network and its arguments.
"""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple
from unittest.mock import Mock, patch

import torch
import yaml
from einops import rearrange
from torch import Tensor, nn

from tgait.data import PaddedView
from tgait.nn import affective_features

Network = tuple[nn.Module, tuple]


class Peer(NamedTuple):
    """A repository on GitHub, and what makes one of its networks."""

    repository: str
    build: Callable[[Path, PaddedView], Network]

    @property
    def name(self) -> str:
        """The name of a checkout's folder."""
        return self.repository.partition("/")[2]


@contextmanager
def importing_from(folder: Path, stand_ins: Mapping[str, Any] | None = None) -> Iterator[None]:
    """Let a folder's packages be imported, then forget them: two peers call theirs ``net``."""
    stand_ins = stand_ins or {}
    packages = {path.name for path in folder.iterdir()} - sys.modules.keys()
    sys.modules.update(stand_ins)
    try:
        with patch.object(sys, "path", [str(folder), *sys.path]):
            yield
    finally:
        for name in list(sys.modules):
            if name in stand_ins or name.partition(".")[0] in packages:
                del sys.modules[name]


def bare_package(folder: Path) -> ModuleType:
    """Stand in for a package, without running its ``__init__``."""
    package = ModuleType(folder.name)
    package.__path__ = [str(folder)]
    return package


def one_body(view: PaddedView) -> Tensor:
    """Lay poses out as ST-GCN does, with a last axis for the people in a scene."""
    return rearrange(view.features(["position"]), "n j t c -> n c t j 1").contiguous()


def stgcn(checkout: Path, view: PaddedView) -> Network:
    """Make ST-GCN for OpenPose's 18 joints."""
    with importing_from(checkout):
        model = import_module("net.st_gcn").Model
    return model(3, 4, {"layout": "openpose", "strategy": "spatial"}, True), (one_body(view),)


def step(checkout: Path, view: PaddedView) -> Network:
    """Make STEP's hybrid classifier, which is handed its affective features ready-made."""
    with importing_from(checkout / "classifier_hybrid"):
        model = import_module("net.classifier").Classifier
    features = affective_features(view)
    return model(3, features.shape[1], 4, {"strategy": "spatial"}), (features, one_body(view))


class OpenGaitModel(nn.Module):
    """Builds one of OpenGait's models without its base class, a trainer that needs NCCL."""

    def __init__(self, checkout: Path, config: str) -> None:
        super().__init__()
        settings = yaml.safe_load((checkout / "configs" / config).read_bytes())["model_cfg"]
        code = checkout / "opengait"
        stand_ins = {
            "modeling.base_model": Mock(BaseModel=nn.Module),
            # These two would import every model, and a dozen libraries with them.
            "modeling.models": bare_package(code / "modeling/models"),
            "modeling.backbones": bare_package(code / "modeling/backbones"),
            "torchvision.ops": Mock(),
            "utils.msg_manager": Mock(),
        }
        with importing_from(code, stand_ins):
            module = import_module(f"modeling.models.{settings['model'].lower()}")
            plain = import_module("modeling.backbones.plain").Plain
        self.model = getattr(module, settings["model"])()
        self.model.get_backbone = lambda backbone: plain(backbone["layers_cfg"])
        self.model.build_network(settings)

    def forward(self, frames: Tensor) -> Tensor:
        return self.model(([frames], None, None, None, None))["inference_feat"]["embeddings"]


def on_silhouettes(name: str, checkout: Path, view: PaddedView) -> Network:
    """Make GaitPart or GaitSet, for CASIA-B."""
    return OpenGaitModel(checkout, f"{name}/{name}.yaml"), (view.pad(view.walks.silhouette) / 255,)


def gaitgraph(checkout: Path, view: PaddedView) -> Network:
    """Make GaitGraph's network alone: the model around it also halves and reverses the walks."""
    model = OpenGaitModel(checkout, "gaitgraph1/gaitgraph1_phase1.yaml").model
    if not torch.cuda.is_available():
        model.A.cuda = lambda _: model.A  # Each layer moves the graph to a GPU.
    return model.ResGCN, (rearrange(one_body(view), "n c t j 1 -> n 1 c t j"),)


PEERS = {
    "STGCN": Peer("yysijie/st-gcn", stgcn),
    "STEP": Peer("UttaranB127/STEP", step),
    "GaitGraph": Peer("ShiqiYu/OpenGait", gaitgraph),
    "GaitPart": Peer("ShiqiYu/OpenGait", partial(on_silhouettes, "gaitpart")),
    "GaitSet": Peer("ShiqiYu/OpenGait", partial(on_silhouettes, "gaitset")),
}
"""For each of tgait's models that has published code."""
