"""GaitCycFormer's two-level transformer."""

from torch import Tensor, nn

from tgait.nn.cycle_layout import CycleLayout
from tgait.nn.eager import add
from tgait.nn.group_transformer import GroupTransformer
from tgait.nn.position_encoding import CyclePositionEncoding, Encoding


class CycleTransformer(nn.Module):
    """Attend within each cycle, then across cycles at each phase, and sum the two results.

    This is Eq. 3 to 6 of GaitCycFormer (Zeng and Shang, 2025). Each joint is on its own.

    Args:
        channels: Features of a joint.
        heads: Attention heads; they must divide ``channels``.
        encoding: The kind of :class:`CyclePositionEncoding` to add first, or ``None``.
        intra: Have the intra-cycle transformer.
        inter: Have the inter-cycle transformer.
        dropout: See :class:`GroupTransformer`.

    Shapes:
        x: ``(walks, joints, frames, channels)``
        output: as ``x``
    """

    def __init__(
        self,
        channels: int,
        heads: int = 8,
        encoding: Encoding | None = "paper",
        intra: bool = True,
        inter: bool = True,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        if not (intra or inter):
            raise ValueError("a cycle transformer needs intra, inter or both")
        self.encoding = None if encoding is None else CyclePositionEncoding(channels, encoding)
        self.intra = GroupTransformer(channels, heads, dropout) if intra else None
        self.inter = GroupTransformer(channels, heads, dropout) if inter else None

    def forward(self, x: Tensor, layout: CycleLayout) -> Tensor:
        if self.encoding is not None:
            x = add(x, self.encoding(layout.phase)[:, None], keep=True)
        within = x if self.intra is None else self.intra(x, layout.intra)
        if self.inter is None:
            return within
        across = self.inter(within, layout.inter)
        return across if self.intra is None else add(across, within)
