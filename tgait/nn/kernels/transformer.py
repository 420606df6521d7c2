"""A whole transformer layer as one step of autograd.

A large operation leaves the cache cold, so that even a view then takes microseconds, during which
all other threads wait. Written out, the two passes make a third as many calls.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional as F

from tgait.nn.kernels.attention import attend, attend_backward
from tgait.nn.kernels.elementwise import add_into, where_positive
from tgait.nn.kernels.layer_norm import norm_of_sum, norm_of_sum_backward
from tgait.nn.kernels.products import project, project_backward
from tgait.nn.pointwise import as_image


class Settings(NamedTuple):
    """What a :class:`tgait.nn.GroupTransformer` has besides its parameters."""

    heads: int
    eps: float
    dropout: float
    keep: bool
    """Whether there may be a backward pass."""


class FusedTransformer(torch.autograd.Function):
    """:class:`tgait.nn.GroupTransformer`, given its linear maps' parameters and then its norms'."""

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, groups: Tensor, settings: Settings, *parameters: Tensor
    ) -> Tensor:
        heads, eps, dropout, keep = settings
        kernels = [weight.to(x.dtype).view(*weight.shape, 1, 1) for weight in parameters[:8:2]]
        qkv, merge, expand, contract = zip(kernels, parameters[1:8:2], strict=True)
        x, kept = x.contiguous(), []

        def keeping(tensor: Tensor) -> Tensor:
            kept.append(tensor if keep else None)
            return tensor

        def dropping(branch: Tensor) -> Tensor:
            scale = F.dropout(torch.ones_like(branch), dropout) if dropout else None
            kept.append(scale)
            return branch if scale is None else branch.mul_(scale)

        # A branch's output is kept for what the norm leaves in it.
        image = keeping(as_image(x))
        y = keeping(attend(keeping(project(image, *qkv)), groups, x.shape, heads))
        y = keeping(dropping(project(y, *merge)))
        z, scales = norm_of_sum(y, image, parameters[8:10], eps, keep, like=image)
        y = keeping(project(keeping(z), *expand))
        y = keeping(dropping(project(where_positive(y, y, y), *contract)))
        y, last_scales = norm_of_sum(y, z, parameters[10:], eps, keep, like=x)
        ctx.heads = heads
        ctx.save_for_backward(*kept, groups, scales, last_scales, *parameters[8::2], *kernels)
        return y

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        image, qkv, attended, dropped, unit, z, hidden, last_dropped, last_unit, *rest = (
            ctx.saved_tensors
        )
        groups, scales, last_scales, weight, last_weight, *kernels = rest
        grad, learns = grad.contiguous(), any(ctx.needs_input_grad[3:])

        of_sum, *output_norm = norm_of_sum_backward([grad], last_unit, last_scales, last_weight)
        g = of_sum if last_dropped is None else of_sum * last_dropped
        g, *contract = project_backward(g, hidden, kernels[3], learns)
        g, *expand = project_backward(where_positive(g, g, hidden), z, kernels[2], learns)

        of_sum, *attention_norm = norm_of_sum_backward([g, of_sum], unit, scales, weight)
        g = of_sum if dropped is None else of_sum * dropped
        g, *merge = project_backward(g, attended, kernels[1], learns)
        g = attend_backward(g, qkv, groups, grad.shape, ctx.heads)
        g, *of_qkv = project_backward(g, image, kernels[0], learns)

        g, of_sum = (each.as_strided(grad.shape, grad.stride()) for each in (g, of_sum))
        of_parameters = *of_qkv, *merge, *expand, *contract, *attention_norm, *output_norm
        return add_into(g, g, of_sum, relu=False), None, None, *of_parameters
