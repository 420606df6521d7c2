"""A vector of 16 floats for Numba, which LLVM maps to whatever registers the processor has.

Numba vectorises only long, flat loops by itself, and the kernels' loops are short and nested.
Vectors take ``+``, ``-``, ``*`` and ``/``, with each other or with a number. Memory is addressed by
a pointer and a count of elements; a pointer to ``uint16`` stands for bf16.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, njit, types
from numba.extending import lower_builtin, models, register_model, type_callable

from tgait.nn.kernels import LANES

intrinsic: Callable[..., Callable[..., Any]] = extending.intrinsic
"""Marks a function that gives a signature and emits LLVM; its callers omit the first argument."""

_FLOATS, _WORDS, _HALVES = (
    ir.VectorType(element, LANES) for element in (ir.FloatType(), ir.IntType(32), ir.IntType(16))
)


class _Vector(types.Type):
    pass


_VECTOR = _Vector("lanes")
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _words(value: int) -> ir.Constant:
    return _WORDS([value] * LANES)


def _operands(context: Any, builder: Any, signature: Any, values: list[Any]) -> list[Any]:
    """Copy each number among the arguments to all lanes of a vector."""

    def spread(value: Any, kind: Any) -> Any:
        number = context.cast(builder, value, kind, types.float32)
        first = builder.insert_element(_FLOATS(None), number, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _words(0))

    pairs = zip(values, signature.args, strict=True)
    return [value if kind == _VECTOR else spread(value, kind) for value, kind in pairs]


def _define_operator(symbols: tuple[Callable[..., Any], ...], instruction: str) -> None:
    def result(a: Any, b: Any) -> Any:
        return _VECTOR if _VECTOR in (a, b) else None

    def emit(context: Any, builder: Any, signature: Any, values: list[Any]) -> Any:
        operands = _operands(context, builder, signature, values)
        # The flag lets a product and a sum become one instruction.
        return getattr(builder, instruction)(*operands, flags=["contract"])

    for symbol in symbols:
        type_callable(symbol)(lambda _: result)
        for kinds in (_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector):
            lower_builtin(symbol, *kinds)(emit)


_define_operator((operator.add, operator.iadd), "fadd")
_define_operator((operator.sub, operator.isub), "fsub")
_define_operator((operator.mul, operator.imul), "fmul")
_define_operator((operator.truediv, operator.itruediv), "fdiv")


@intrinsic
def full(_: Any, number: Any) -> Any:
    """Give a vector with this number in every lane."""
    return _VECTOR(number), lambda *call: _operands(*call)[0]


@intrinsic
def where_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """Give ``then`` in the lanes where ``a < b``, and ``otherwise`` in the rest, NaN's included."""

    def emit(context: Any, builder: Any, signature: Any, values: list[Any]) -> Any:
        left, right, *choices = _operands(context, builder, signature, values)
        return builder.select(builder.fcmp_ordered("<", left, right), *choices)

    return _VECTOR(a, b, then, otherwise), emit


def _address(builder: Any, pointer: Any, at: Any, vector: ir.VectorType) -> Any:
    return builder.bitcast(builder.gep(pointer, [at]), vector.as_pointer())


@intrinsic
def load(_: Any, pointer: Any, at: Any) -> Any:
    """Read the vector that starts at ``pointer[at]``."""

    def emit(context: Any, builder: Any, signature: Any, values: list[Any]) -> Any:
        if pointer.dtype == types.float32:
            return builder.load(_address(builder, values[0], values[1], _FLOATS), align=4)
        halves = builder.load(_address(builder, values[0], values[1], _HALVES), align=2)
        return builder.bitcast(builder.shl(builder.zext(halves, _WORDS), _words(16)), _FLOATS)

    return _VECTOR(pointer, types.int64), emit


@intrinsic
def store(_: Any, pointer: Any, at: Any, vector: Any) -> Any:
    """Write a vector from ``pointer[at]`` on."""

    def emit(context: Any, builder: Any, signature: Any, values: list[Any]) -> None:
        *place, value = values
        if pointer.dtype == types.uint16:
            # bf16 is a float's upper half, rounded to the nearest and on a tie to the even one.
            bits = builder.bitcast(value, _WORDS)
            odd = builder.and_(builder.lshr(bits, _words(16)), _words(1))
            rounded = builder.add(bits, builder.add(odd, _words(0x7FFF)))
            value = builder.trunc(builder.lshr(rounded, _words(16)), _HALVES)
        builder.store(value, _address(builder, place[0], place[1], value.type), align=2)

    return types.void(pointer, types.int64, _VECTOR), emit


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """Give the sum of a vector's lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: list[Any]) -> Any:
        sums = values[0]
        for step in range(1, LANES.bit_length()):
            partners = _WORDS([lane ^ (LANES >> step) for lane in range(LANES)])
            sums = builder.fadd(sums, builder.shuffle_vector(sums, sums, partners))
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float32(_VECTOR), emit


@intrinsic
def transpose(_: Any, pointer: Any, at: Any) -> Any:
    """Transpose in place the square of floats that starts at ``pointer[at]``, a vector a row."""

    def emit(context: Any, builder: Any, signature: Any, values: list[Any]) -> None:
        first, half = _address(builder, values[0], values[1], _FLOATS), LANES // 2
        places = [builder.gep(first, [ir.IntType(32)(row)]) for row in range(LANES)]
        rows = [builder.load(place, align=4) for place in places]
        riffles = [
            _WORDS([start + lane // 2 + lane % 2 * LANES for lane in range(LANES)])
            for start in (0, half)
        ]
        # Each perfect shuffle of the square moves one bit of a row's number into the column's.
        for _ in range(half.bit_length()):
            pairs = zip(rows[:half], rows[half:], strict=True)
            rows = [builder.shuffle_vector(*pair, riffle) for pair in pairs for riffle in riffles]
        for row, place in zip(rows, places, strict=True):
            builder.store(row, place, align=4)

    return types.void(pointer, types.int64), emit


@intrinsic
def _as_exponent(_: Any, vector: Any) -> Any:
    """Give the floats whose exponent fields are the lowest bits of these."""

    def emit(context: Any, builder: Any, signature: Any, values: list[Any]) -> Any:
        return builder.bitcast(builder.shl(builder.bitcast(values[0], _WORDS), _words(23)), _FLOATS)

    return _VECTOR(_VECTOR), emit


_ROUNDER = 1.5 * 2**23 + 127
"""Added to a float, it leaves the nearest integer, plus an exponent's bias, in the lowest bits."""
_TAYLOR = tuple(math.log(2) ** n / math.factorial(n) for n in range(6, -1, -1))
_LEAST_EXPONENT = -64
"""Smaller powers vanish beside 1, and their products would be subnormal, which is slow."""


@njit
def exp2(x: Any) -> Any:
    """Give two to the power of a vector that is at most 0, to within 3e-7 of the result."""
    x = where_less(x, _LEAST_EXPONENT, _LEAST_EXPONENT, x)
    whole = x + _ROUNDER
    fraction = x - (whole - _ROUNDER)
    power = full(_TAYLOR[0])
    for coefficient in _TAYLOR[1:]:
        power = power * fraction + coefficient
    return power * _as_exponent(whole)
