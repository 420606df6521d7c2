"""A whole transformer layer as one step of autograd.

A large operation leaves the cache cold, so that even a view then takes microseconds, during which
all other threads wait. Written out, the two passes make far fewer calls.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from tgait.nn.kernels.attention import attend, attend_backward
from tgait.nn.kernels.elementwise import add_into, where_positive
from tgait.nn.kernels.launch import first_order
from tgait.nn.kernels.layer_norm import norm_of_sum, norm_of_sum_backward
from tgait.nn.kernels.products import in_rows, project, project_backward
from tgait.nn.pointwise import as_image


class Settings(NamedTuple):
    """What a :class:`tgait.nn.GroupTransformer` has besides its parameters."""

    heads: int
    eps: tuple[float, float]
    dropout: float
    keep: bool
    """Whether there may be a backward pass."""


class _Images(NamedTuple):
    """The features that the backward pass needs, in the order in which they arise."""

    x: Tensor
    qkv: Tensor
    attended: Tensor
    first_unit: Tensor
    z: Tensor
    hidden: Tensor
    last_unit: Tensor


class FusedTransformer(torch.autograd.Function):
    """:class:`tgait.nn.GroupTransformer`.

    Its parameters are the weight and bias of ``qkv``, ``merge``, ``expand`` and ``contract``, and
    then of the two norms.
    """

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, groups: Tensor, settings: Settings, *parameters: Tensor
    ) -> Tensor:
        heads, eps, dropout, keep = settings
        *maps, first_norm, last_norm = zip(parameters[::2], parameters[1::2], strict=True)
        maps = [(weight.to(x.dtype).view(*weight.shape, 1, 1), bias) for weight, bias in maps]
        to_qkv, merge, expand, contract = maps

        image = as_image(x := x.contiguous())
        qkv = project(image, *to_qkv)
        attended = attend(qkv, groups, x.shape, heads)
        first, first_kept = _dropped(project(attended, *merge), dropout)
        z, first_scales = norm_of_sum(first, image, first_norm, eps[0], keep, like=image)
        images = [image, qkv, attended, first, z] if keep else []
        del qkv, attended  # In inference, the hidden features take their place in the cache.
        hidden = project(z, *expand)
        last, last_kept = _dropped(
            project(where_positive(hidden, hidden, hidden), *contract), dropout
        )
        y, last_scales = norm_of_sum(last, z, last_norm, eps[1], keep, like=x)

        ctx.heads, kernels = heads, [kernel for kernel, _ in maps]
        norms = first_scales, first_norm[0], first_kept, last_scales, last_norm[0], last_kept
        ctx.save_for_backward(groups, *kernels, *norms, *images, hidden, last)
        return y

    @staticmethod
    @first_order
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        groups, to_qkv, merge, expand, contract, *rest = ctx.saved_tensors
        first_scales, first_weight, first_kept, last_scales, last_weight, last_kept, *rest = rest
        saved, learns = _Images(*map(in_rows, rest)), any(ctx.needs_input_grad[3:])

        of_sum, *of_last = norm_of_sum_backward([grad], saved.last_unit, last_scales, last_weight)
        g = of_sum if last_kept is None else in_rows(of_sum * last_kept)
        g, *of_contract = project_backward(g, saved.hidden, contract, learns)
        g, *of_expand = project_backward(
            where_positive(g, g, saved.hidden), saved.z, expand, learns
        )

        of_sum, *of_first = norm_of_sum_backward(
            [g, of_sum], saved.first_unit, first_scales, first_weight
        )
        g = of_sum if first_kept is None else in_rows(of_sum * first_kept)
        g, *of_merge = project_backward(g, saved.attended, merge, learns)
        g = attend_backward(g, saved.qkv, groups, grad.shape, ctx.heads)
        g, *of_qkv = project_backward(g, saved.x, to_qkv, learns)

        g, of_sum = (each.as_strided(grad.shape, grad.stride()) for each in (g, of_sum))
        of_parameters = *of_qkv, *of_merge, *of_expand, *of_contract, *of_first, *of_last
        return add_into(g, g, of_sum, relu=False), None, None, *of_parameters


def _dropped(branch: Tensor, share: float) -> tuple[Tensor, Tensor | None]:
    """Apply dropout in place, and give what each feature was multiplied by."""
    if not share:
        return branch, None
    kept = F.dropout(torch.ones_like(branch), share)
    return branch.mul_(kept), kept
