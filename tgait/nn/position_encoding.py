"""Sines and cosines that tell attention where a frame lies."""

import math
from typing import Literal, get_args

import torch
from torch import Tensor, nn

Encoding = Literal["paper", "harmonic", "vanilla"]
"""The kinds of :class:`CyclePositionEncoding`."""


class CyclePositionEncoding(nn.Module):
    r"""Give each frame the sine (channel :math:`2i`) and cosine (:math:`2i + 1`) of an angle.

    ==============  ====================================  =====================================
    kind            angle                                 source
    ==============  ====================================  =====================================
    ``"paper"``     :math:`\phi \cdot 10000^{-2i/C}`      GaitCycFormer, Eq. 3 and 4
    ``"harmonic"``  :math:`2 \pi \phi \, (i + 1)`         the cycle's Fourier basis
    ``"vanilla"``   :math:`p \cdot 10000^{-2i/C}`         Vaswani et al., 2017
    ==============  ====================================  =====================================

    :math:`\phi` is the frame's phase, :math:`p` its number and :math:`C` the number of channels.

    Shapes:
        phase: ``(walks, frames)``
        output: ``(walks, frames, channels)``
    """

    def __init__(self, channels: int, kind: Encoding = "paper") -> None:
        super().__init__()
        if kind not in get_args(Encoding):
            kinds = ", ".join(get_args(Encoding))
            raise ValueError(f"no position encoding is named {kind!r}; there are {kinds} and None")
        self.channels, self.kind = channels, kind

    def forward(self, phase: Tensor) -> Tensor:
        channel = torch.arange(self.channels, dtype=phase.dtype, device=phase.device)
        pair = (channel / 2).floor()
        if self.kind == "harmonic":
            frequency = 2 * math.pi * (pair + 1)
        else:
            frequency = 10000 ** (-2 * pair / self.channels)
        position = torch.ones_like(phase).cumsum(1) - 1 if self.kind == "vanilla" else phase
        # A cosine is a sine that is a quarter of a turn ahead.
        return (position[..., None] * frequency + (channel - 2 * pair) * (math.pi / 2)).sin()
