"""What a recipe can say."""

from dataclasses import dataclass, field
from math import inf
from operator import attrgetter
from typing import Any, Literal

from tgait.registry import Spec

DATA_FOLDERS = ("root", "poses_3d")
"""The settings under ``data`` that name a folder on the user's machine."""

_RANGES = {
    "seed": (0, 2**32 - 1),
    "window": (1, inf),
    "whitening": (0.01, 1),
    "blends": (0, inf),
    "batches.size": (2, inf),
    "batches.per_epoch": (1, inf),
    "batches.balance": (0, 1),
    "batches.walks_each": (1, inf),
    "batches.workers": (0, inf),
    "optimizer.lr": (0, inf),
    "optimizer.weight_decay": (0, inf),
    "optimizer.warmup": (0, 1),
    "loss.smoothing": (0, 1),
    "loss.logit_margin": (0, inf),
    "validation.share": (0, 0.4),
}


@dataclass
class Batches:
    """How walks are drawn for training.

    Args:
        size: Walks in a batch, in each process.
        per_epoch: The fewest batches in an epoch; a small set is gone through more than once.
        balance: At 0 each walk is drawn equally often, at 1 each class.
        walks_each: For ``identify``: walks of each person in a batch.
        workers: Processes that load batches; with 0 the training process does.
    """

    size: int = 16
    per_epoch: int = 1
    balance: float = 0.0
    walks_each: int = 4
    workers: int = 0


@dataclass
class Optimizer:
    """How the weights are updated.

    Args:
        name: The algorithm; ``sgd`` has a momentum of 0.9.
        lr: The highest learning rate.
        weight_decay: As that algorithm applies it.
        warmup: The share of the steps over which the rate rises.
        schedule: After that, ``cosine`` decays to zero; ``step`` drops to a tenth for the last
            sixth.
    """

    name: Literal["adamw", "adam", "sgd"] = "adamw"
    lr: float = 1e-3
    weight_decay: float = 0.0
    warmup: float = 0.05
    schedule: Literal["cosine", "step"] = "cosine"


@dataclass
class Loss:
    """What is minimised: cross-entropy, and for ``identify`` a part-wise triplet loss too.

    Args:
        smoothing: Label smoothing of the cross-entropy.
        triplet: The weight of the triplet loss.
        margin: The triplet loss's margin.
        logit_margin: How far the right class's logit must lead the others: the cross-entropy sees
            it this much lower. With a cosine classifier, 16 stands for a cosine of 1.
    """

    smoothing: float = 0.0
    triplet: float = 1.0
    margin: float = 0.2
    logit_margin: float = 0.0


@dataclass
class Validation:
    """How a run is scored when its dataset has no published split.

    Args:
        share: The share of the walks to hold out for validation, and again for testing. For
            ``identify``, the share of the people to hold out for validation.
        folds: A small set is instead cross-validated in this many folds, and the saved model is
            then trained on all of it. With 0, never.
        small: The most walks that count as a small set.
        keep: Whether the ``last`` weights are saved, or the ``best`` on the validation walks.
            ``best`` applies only where there are test walks too, to give an unbiased score.
    """

    share: float = 0.1
    folds: int = 0
    small: int = 500
    keep: Literal["last", "best"] = "last"


@dataclass
class Published:
    """What a paper reports, to print beside the run's own result.

    Args:
        source: The paper and its table.
        scores: Its figures, in percent.
        deviations: Where the recipe departs from the paper, or settles what it leaves open.
    """

    source: str = ""
    scores: dict[str, float] = field(default_factory=dict)
    deviations: list[str] = field(default_factory=list)


@dataclass
class Recipe:
    """The settings of a training run. Classes are given by their registered ``name``.

    Args:
        task: ``classify`` learns the labels; ``identify`` learns to tell new people apart.
        seed: Fixes the split, the initial weights, the batches and their augmentation.
        data: The dataset and its arguments, such as ``root``.
        model: The model and its arguments; classes, skeleton and inputs come from the data.
        init: A saved model to fine-tune; its network and transforms replace the recipe's.
        transforms: Applied once to each walk and cached; saved with the model.
        augment: Applied to a training walk each time that it is drawn.
        views: Further looks at a walk that a prediction averages over.
        window: The most frames that the model sees at once in a prediction.
        whitening: For ``identify``: after training, discount the directions in which one person's
            embeddings vary. The value shrinks that correction, from 0.01 (all of it) to 1 (none).
        blends: For ``identify``, on poses: how many made-up people to train on for each real one.
            Each has that person's walks, shifted towards another's mean pose.
        mirror: Whether a walk's mirror image has the same label. If not, the augmentations and
            views that mirror are left out. By default, unless a label says left or right.
        batches: How walks are drawn.
        optimizer: How the weights are updated.
        loss: What is minimised.
        validation: How the run is scored.
        trainer: Arguments of Lightning's ``Trainer``.
        published: The paper's figures, for a recipe that follows one.
        when: Settings that apply only if the walks have all the attributes in the key, such as
            ``pose+silhouette``, and none that follow a "no", as in ``pose+no silhouette``; later
            keys win.
    """

    task: Literal["classify", "identify"] = "classify"
    seed: int = 0
    data: Spec = field(default_factory=dict)
    model: Spec = field(default_factory=dict)
    init: str | None = None
    transforms: list[Spec] = field(default_factory=list)
    augment: list[Spec] = field(default_factory=list)
    views: list[Spec] = field(default_factory=list)
    window: int | None = None
    whitening: float | None = None
    blends: int = 0
    mirror: bool | None = None
    batches: Batches = field(default_factory=Batches)
    optimizer: Optimizer = field(default_factory=Optimizer)
    loss: Loss = field(default_factory=Loss)
    validation: Validation = field(default_factory=Validation)
    trainer: dict[str, Any] = field(default_factory=dict)
    published: Published = field(default_factory=Published)
    when: dict[str, dict[str, Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            value = attrgetter(name)(self)
            if value is not None and not least <= value <= most:
                raise ValueError(f"{name} must be from {least} to {most}, not {value}")
