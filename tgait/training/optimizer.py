"""The optimizer and its schedule."""

import math
from collections.abc import Callable
from functools import partial

from torch import nn, optim
from torch.optim.lr_scheduler import LambdaLR

from tgait.recipes import Optimizer

_ALGORITHMS: dict[str, Callable[..., optim.Optimizer]] = {
    "adamw": optim.AdamW,
    "adam": optim.Adam,
    "sgd": partial(optim.SGD, momentum=0.9),
}


def build_optimizer(
    model: nn.Module, settings: Optimizer, steps: int, fused: bool
) -> tuple[optim.Optimizer, LambdaLR]:
    """Give the optimizer and its schedule, which is to be stepped ``steps`` times."""
    warmup = math.ceil(settings.warmup * steps)

    def share_of_rate(step: int) -> float:
        if step < warmup:
            return (step + 1) / warmup
        if settings.schedule == "step":
            return 1.0 if step < steps * 5 / 6 else 0.1
        return (1 + math.cos(math.pi * (step - warmup) / max(steps - warmup, 1))) / 2

    optimizer = _ALGORITHMS[settings.name](
        model.parameters(), lr=settings.lr, weight_decay=settings.weight_decay, fused=fused
    )
    return optimizer, LambdaLR(optimizer, share_of_rate)
