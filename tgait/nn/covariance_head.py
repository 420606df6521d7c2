"""Classifying a walk by how its joints move together, beside what a network makes of it."""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, one_hot

from tgait.nn.masking import zero_padding

_RIDGE = 0.2
"""The penalty, for features whose squared distance from their mean is 1 on average."""
_SHARPNESS = 5.0
"""Brings a regression on 0 and 1 to about the range of a network's logits."""
_ROOT_STEPS = 14
"""Enough for eigenvalues 2,000 times apart. Further apart, the small ones' roots come out low."""


def second_moments(x: Tensor, mask: Tensor | None, dims: int) -> Tensor:
    """Average the product of every two coordinates of a stream over the real frames.

    Unlike a covariance, this can be averaged further, over a walk's windows and mirror image.

    Args:
        x: ``(walks, joints, frames, streams * dims)``.
        mask: ``(walks, frames)``, true on real frames, or ``None``.
        dims: Coordinates of a joint.

    Returns:
        ``(walks, streams * (joints * dims) ** 2)``.
    """
    series = zero_padding(x, mask).unflatten(3, (-1, dims)).permute(0, 3, 2, 1, 4).flatten(3)
    with torch.autocast(x.device.type, enabled=False):
        sums = (series.mT @ series).flatten(1)
    return sums / (x.shape[2] if mask is None else mask.sum(1, keepdim=True))


class CovarianceHead(nn.Module):
    r"""Average a linear head's logits with those of a ridge regression on second moments.

    Each stream's moments :math:`M` are described by :math:`(I + M / s)^{-1/2}`, where :math:`s` is
    the usual size of their diagonal. That evens out large and small movements, as a logarithm
    would. Gradients train only the linear head, which answers alone in training mode and until
    :meth:`fit` is called.

    Args:
        features: The network's own features.
        streams: How many matrices of moments follow them.
        size: A matrix's rows: joints times coordinates.
        num_classes: Logits to give.

    Shapes:
        embedding: ``(walks, features + streams * size ** 2)``; see :func:`second_moments`
        output: ``(walks, num_classes)``
    """

    scale: Tensor
    weight: Tensor
    bias: Tensor
    share: Tensor

    def __init__(self, features: int, streams: int, size: int, num_classes: int) -> None:
        super().__init__()
        self.linear, self.size = nn.Linear(features, num_classes), size
        self.register_buffer("scale", torch.ones(streams, 1, 1))
        self.register_buffer("weight", torch.zeros(num_classes, streams * size**2))
        self.register_buffer("bias", torch.zeros(num_classes))
        self.register_buffer("share", torch.zeros(()))

    def forward(self, embedding: Tensor) -> Tensor:
        logits = self.linear(embedding[:, : self.linear.in_features])
        if self.training or not (torch.compiler.is_compiling() or self.share):
            return logits
        with torch.autocast(embedding.device.type, enabled=False):
            regressed = linear(self._describe(self._moments(embedding)), self.weight, self.bias)
        return (1 - self.share) * logits + self.share * regressed

    @torch.no_grad()
    def fit(self, embeddings: Tensor, labels: Tensor, balance: float = 0.0) -> None:
        """Solve the regression, and give it half the say.

        Args:
            embeddings: Of the training walks.
            labels: ``(walks,)``, their classes.
            balance: At 0 each walk counts the same, at 1 each class.
        """
        moments, labels = self._moments(embeddings.to(self.bias)), labels.to(self.bias.device)
        usual = moments.diagonal(0, 2, 3).mean(2).median(0).values
        self.scale.copy_(usual.where(usual > 0, 1)[:, None, None])
        x = torch.cat([self._describe(some) for some in moments.split(64)])
        y = _SHARPNESS * one_hot(labels, len(self.bias)).to(x)

        emphasis = labels.bincount()[labels].to(x) ** -balance
        emphasis /= emphasis.mean()
        mean_x, mean_y = emphasis @ x / len(x), emphasis @ y / len(x)
        x -= mean_x
        # There are fewer walks than features, so the dual form is the smaller one.
        gram = x @ x.T
        penalty = _RIDGE * gram.diagonal().mean().clamp(min=1e-6) / emphasis
        self.weight.copy_(torch.linalg.solve(gram + penalty.diag(), y - mean_y).T @ x)
        self.bias.copy_(mean_y - self.weight @ mean_x)
        self.share.fill_(0.5)

    def _moments(self, embedding: Tensor) -> Tensor:
        return embedding[:, self.linear.in_features :].unflatten(1, (-1, self.size, self.size))

    def _describe(self, moments: Tensor) -> Tensor:
        """Take the inverse root by Newton and Schulz's iteration: ONNX has no eigenvalues."""
        identity = torch.eye(self.size, dtype=moments.dtype, device=moments.device)
        relative = moments / self.scale
        largest = 1 + relative.square().sum((2, 3), keepdim=True).add(1e-12).sqrt()
        root, inverse = (identity + relative) / largest, identity
        for _ in range(_ROOT_STEPS):
            step = 1.5 * identity - 0.5 * (inverse @ root)
            root, inverse = root @ step, step @ inverse
        return (inverse / largest.sqrt()).flatten(1)
