"""Attention over many short groups of frames.

A group's matrices are too small for a matrix product to pay, but all joints and heads have the same
groups. So a vector's lanes each take one *strip*, which is a joint's head, or as many of its heads
as fill whole vectors. No scores are kept: they are quicker to work out again than to store.
"""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from tgait.nn.eager import shared_by_layers
from tgait.nn.kernels import LANES
from tgait.nn.kernels.lanes import exp2, full, load, store, transpose, where_less
from tgait.nn.kernels.launch import Kernel, inner, per_worker, share
from tgait.nn.pointwise import as_image

Matrix = tuple[int, int, int]
"""A matrix of vectors in the scratch: its start, and the steps to its next row and column."""


def attend(qkv: Tensor, groups: Tensor, shape: torch.Size, heads: int) -> Tensor:
    """Do :func:`tgait.nn.group_attention.group_attention` on images of features of this shape.

    A head's width must be a multiple of 4. Padding comes out as zeros.
    """
    y = as_image(_result(qkv.new_empty(shape), groups, shape))
    _launch(qkv, y, None, groups, shape, heads)
    return y


def attend_backward(
    grad: Tensor, qkv: Tensor, groups: Tensor, shape: torch.Size, heads: int
) -> Tensor:
    """Give the gradient of :func:`attend`'s ``qkv``."""
    grad_qkv = _result(torch.empty_like(qkv), groups, shape)
    _launch(qkv, grad, grad_qkv, groups, shape, heads)
    return grad_qkv


def _result(empty: Tensor, groups: Tensor, shape: torch.Size) -> Tensor:
    return empty.zero_() if _has_padding(groups, shape[0] * shape[2]) else empty


@shared_by_layers
def _has_padding(groups: Tensor, frames: int) -> bool:
    """Say whether any of the batch's frames is in no group."""
    counts = groups[groups >= 0].bincount(minlength=frames)
    if len(counts) > frames:
        raise ValueError(f"the groups name frame {len(counts) - 1} of a batch that has {frames}")
    return not counts.all()


def _launch(
    qkv: Tensor, y: Tensor, grad_qkv: Tensor | None, groups: Tensor, shape: torch.Size, heads: int
) -> None:
    """Fill ``y`` or, given ``y``'s gradient in its place, ``grad_qkv``."""
    head = shape[3] // heads
    strip, height = math.lcm(head, LANES), -(-groups.shape[1] // 4) * 4
    # A spare column keeps a matrix's rows from all falling into one set of the cache.
    scratch = per_worker(4 * (strip + 1) + 2 * (height + 1), height, LANES)
    tensors = qkv, y, qkv if grad_qkv is None else grad_qkv, groups.long().contiguous(), scratch
    _attend(*tensors, grad_qkv is not None, *groups.shape, *shape, head, strip, height)


@Kernel
def _attend(worker: int, end: int, call: Any) -> None:
    workers, qkv, y, grad_qkv, groups, scratch, backward = call[0][:7]
    count, slots, walks, joints, frames, channels, head, strip, height = call[0][7:]
    row, score_row = (strip + 1) * LANES, (height + 1) * LANES
    q = worker * height * (4 * row + 2 * score_row)
    k, v, out = q + height * row, q + 2 * height * row, q + 3 * height * row
    weights = (out + height * row, score_row, LANES)
    grad_scores = (weights[0] + height * score_row, score_row, LANES)
    strips = joints * (channels // strip)
    tiles = -(-strips // LANES)
    rows = np.empty(slots, np.int64)  # of the group's frames, for the first joint
    narrow, wide = np.empty(LANES, np.int64), np.empty(LANES, np.int64)  # each lane, in y and qkv

    for item in share(worker, end, workers, tiles * count):
        # In the order of memory, a worker gets the rows that its core has just projected.
        group, tile = divmod(item, tiles) if walks > 1 else divmod(item, count)[::-1]
        for lane in range(LANES):  # Lanes past the last strip repeat it.
            joint, within = divmod(min(tile * LANES + lane, strips - 1) * strip, channels)
            narrow[lane] = joint * frames * channels + within
            wide[lane] = joint * frames * 3 * channels + within
        size = 0
        for slot in range(group * slots, (group + 1) * slots):
            if 0 <= groups[slot] < walks * frames:
                rows[size] = groups[slot] // frames * joints * frames + groups[slot] % frames
                size += 1

        for i in range(size):
            for part in range(3):
                source = (3 * rows[i] + part) * channels
                _gather(qkv, source, wide, scratch, q + (part * height + i) * row, strip)
            if backward:
                _gather(y, rows[i] * channels, narrow, scratch, out + i * row, strip)
        for first in range(0, strip * LANES, head * LANES):
            qh, kh = (q + first, row, LANES), (k + first, row, LANES)
            vh, yh = (v + first, row, LANES), (out + first, row, LANES)
            _multiply(scratch, qh, _flip(kh), weights, size, head, size)
            _softmax(scratch, weights, size, head**-0.5)
            if not backward:
                _multiply(scratch, weights, vh, yh, size, size, head)
                continue
            _multiply(scratch, yh, _flip(vh), grad_scores, size, head, size)
            _softmax_backward(scratch, weights, grad_scores, size, head**-0.5)
            # Each gradient goes where something that is no longer needed was.
            _multiply(scratch, _flip(weights), yh, vh, size, size, head)
            _multiply(scratch, grad_scores, kh, yh, size, size, head)
            _multiply(scratch, _flip(grad_scores), qh, kh, size, size, head)
        for i in range(size):
            if not backward:
                _scatter(y, rows[i] * channels, narrow, scratch, out + i * row, strip)
                continue
            for part, start in enumerate((out, k, v)):
                target = (3 * rows[i] + part) * channels
                _scatter(grad_qkv, target, wide, scratch, start + i * row, strip)


@inner
def _gather(x: Any, start: int, lanes: Any, scratch: Any, at: int, width: int) -> None:
    """Copy ``x[start + lanes[lane] + c]`` to that lane of vector ``c`` from ``scratch[at]`` on."""
    for c in range(0, width, LANES):
        for lane in range(LANES):
            store(scratch, at + (c + lane) * LANES, load(x, start + lanes[lane] + c))
        transpose(scratch, at + c * LANES)


@inner
def _scatter(x: Any, start: int, lanes: Any, scratch: Any, at: int, width: int) -> None:
    """Undo :func:`_gather`."""
    for c in range(0, width, LANES):
        transpose(scratch, at + c * LANES)
        for lane in range(LANES):
            store(x, start + lanes[lane] + c, load(scratch, at + (c + lane) * LANES))


@inner
def _flip(matrix: Matrix) -> Matrix:
    return matrix[0], matrix[2], matrix[1]


@inner
def _multiply(
    scratch: Any, a: Matrix, b: Matrix, out: Matrix, rows: int, depth: int, columns: int
) -> None:
    """Set ``out = a @ b``, two rows by four columns at a time; the scratch has room for that."""
    for j in range(0, columns, 4):
        for i in range(0, rows, 2):
            t0 = t1 = t2 = t3 = u0 = u1 = u2 = u3 = full(0)
            left, right = a[0] + i * a[1], b[0] + j * b[2]
            for _ in range(depth):
                t, u = load(scratch, left), load(scratch, left + a[1])
                b0, b1 = load(scratch, right), load(scratch, right + b[2])
                b2, b3 = load(scratch, right + 2 * b[2]), load(scratch, right + 3 * b[2])
                t0, t1, t2, t3 = t0 + t * b0, t1 + t * b1, t2 + t * b2, t3 + t * b3
                u0, u1, u2, u3 = u0 + u * b0, u1 + u * b1, u2 + u * b2, u3 + u * b3
                left, right = left + a[2], right + b[1]
            at = out[0] + i * out[1] + j * LANES
            _store_four(scratch, at, t0, t1, t2, t3)
            _store_four(scratch, at + out[1], u0, u1, u2, u3)


@inner
def _store_four(scratch: Any, at: int, a: Any, b: Any, c: Any, d: Any) -> None:
    store(scratch, at, a)
    store(scratch, at + LANES, b)
    store(scratch, at + 2 * LANES, c)
    store(scratch, at + 3 * LANES, d)


@inner
def _row(matrix: Matrix, i: int, size: int) -> range:
    start = matrix[0] + i * matrix[1]
    return range(start, start + size * LANES, LANES)


@inner
def _softmax(scratch: Any, scores: Matrix, size: int, scale: float) -> None:
    """Replace each row by the softmax of ``scale`` times it."""
    to_base_two = full(scale / math.log(2))
    for i in range(size):
        highest, denominator = full(-math.inf), full(0)
        for at in _row(scores, i, size):
            score = load(scratch, at)
            highest = where_less(score, highest, highest, score)
        for at in _row(scores, i, size):
            weight = exp2((load(scratch, at) - highest) * to_base_two)
            store(scratch, at, weight)
            denominator += weight
        reciprocal = 1 / denominator
        for at in _row(scores, i, size):
            store(scratch, at, load(scratch, at) * reciprocal)


@inner
def _softmax_backward(scratch: Any, weights: Matrix, grad: Matrix, size: int, scale: float) -> None:
    """Turn the gradient of :func:`_softmax`'s output into that of its input."""
    apart = weights[0] - grad[0]
    for i in range(size):
        mean = full(0)
        for at in _row(grad, i, size):
            mean += load(scratch, at + apart) * load(scratch, at)
        for at in _row(grad, i, size):
            store(scratch, at, load(scratch, at + apart) * (load(scratch, at) - mean) * scale)
