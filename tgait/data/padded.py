"""The padded view of a batch: the plain tensors that a network computes on."""

from collections.abc import Sequence
from functools import cache, partial

import torch
from torch import Tensor

from tgait.data.streams import stream
from tgait.data.walk import GaitData


class PaddedView:
    """Lays a batch's walks side by side, each padded with zeros to the longest.

    A single walk counts as a batch of one.

    Attributes:
        lengths: ``(walks,)``, each walk's number of frames.
        mask: ``(walks, frames)``, true on real frames; ``None`` when there is no padding, so that
            layers can skip masking altogether.
    """

    def __init__(self, walks: GaitData) -> None:
        self.walks, self.lengths = walks, walks.lengths
        self._stream = cache(partial(stream, walks))  # A model's branches may read the same one.
        device = self.lengths.device
        shortest, longest = torch.stack(self.lengths.aminmax()).tolist()
        self._frames = torch.arange(longest, device=device).expand(len(self.lengths), -1)
        self.mask = None if shortest == longest else self._frames < self.lengths[:, None]

    def pad(self, values: Tensor) -> Tensor:
        """Turn per-frame values ``(all frames, ...)`` into ``(walks, frames, ...)``."""
        if self.mask is None:
            return values.unflatten(0, self._frames.shape)
        padded = values.new_zeros(*self.mask.shape, *values.shape[1:])
        padded[self.mask] = values
        return padded

    def features(self, streams: Sequence[str]) -> Tensor:
        """Give the named streams side by side, ``(walks, joints, frames, channels)``.

        What was not seen counts as zero; the ``FillGaps`` transform gives it better values.
        """
        joined = torch.cat([self._stream(name) for name in streams], -1)
        return self.pad(joined.nan_to_num(0, 0, 0)).transpose(1, 2).contiguous()

    def cycles(self) -> tuple[Tensor, Tensor]:
        """Give cycle and phase, each ``(walks, frames)``; a walk without them is one cycle."""
        if self.walks.cycle is None:
            phase = self._frames / self.lengths[:, None]
            return torch.zeros_like(self._frames), phase.masked_fill(phase >= 1, 0)
        return self.pad(self.walks.cycle), self.pad(self.walks.require("phase"))
