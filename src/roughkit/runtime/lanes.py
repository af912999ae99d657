"""A vector of float32 or float64 that kernels keep in registers.

Numba vectorises a loop over memory, but not a sum that runs down the columns for many rows at
once. These operations say so outright; LLVM splits them to fit whatever the processor has.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.extending import models, register_model

from roughkit.arrays import Floats

LANES = 32

_POSITIONS = ir.VectorType(ir.IntType(32), LANES)
_CACHE_LINE = 64

# Numba's annotations would have callers pass the typing context too.
_intrinsic: Any = extending.intrinsic


class _Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Any) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, LANES))


def aligned(*shape: int, dtype: Any = np.float64) -> Floats:
    """Return an empty array with a last axis of `LANES`, of which no load straddles a line."""
    size = math.prod(shape) * LANES
    room = np.empty(size + _CACHE_LINE, dtype)
    start = -room.ctypes.data % _CACHE_LINE // room.itemsize
    return room[start : start + size].reshape(*shape, LANES)


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: _Lanes) -> Any:
    """Return a vector as it is, and a number in every lane."""
    if kind == lanes:
        return value
    number = context.cast(builder, value, kind, lanes.dtype)
    vector = context.get_value_type(lanes)(ir.Undefined)
    first = builder.insert_element(vector, number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _POSITIONS(None))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = signature.args[0]
    data = context.make_array(array)(context, builder, args[0]).data
    pointer = context.get_value_type(_Lanes(array.dtype)).as_pointer()
    return builder.gep(builder.bitcast(data, pointer), [args[1]])


@_intrinsic
def zeros(context: Any, array: Any) -> Any:
    """Return a vector of zeros, of the array's precision."""
    lanes = _Lanes(array.dtype)
    return lanes(array), lambda context, *_: context.get_value_type(lanes)(None)


@_intrinsic
def load(context: Any, array: Any, at: Any) -> Any:
    """Return the `at`-th run of `LANES` values of a contiguous array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        return builder.load(_address(context, builder, signature, args), align=4, typ=vector)

    return _Lanes(array.dtype)(array, types.intp), generate


@_intrinsic
def store(context: Any, array: Any, at: Any, lanes: Any) -> Any:
    """Overwrite the `at`-th run of `LANES` values of a contiguous array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        widened = builder.fpext(args[2], context.get_value_type(_Lanes(array.dtype)))
        builder.store(widened, _address(context, builder, signature, args), align=4)

    return types.void(array, types.intp, lanes), generate


def _binary(build: Callable[[Any, Any, Any], Any], result: Any = None) -> Any:
    """Return an operation on two vectors, of which either may be a number instead."""

    def operation(context: Any, first: Any, second: Any) -> Any:
        lanes = next((kind for kind in (first, second) if isinstance(kind, _Lanes)), _Lanes(first))

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            operands = zip(args, signature.args, strict=True)
            return build(builder, *(_spread(context, builder, *one, lanes) for one in operands))

        return (result or lanes)(first, second), generate

    return _intrinsic(operation)


def _choice(comparison: str) -> Any:
    return lambda code, a, b: code.select(code.fcmp_ordered(comparison, a, b), a, b)


def _distance(code: Any, a: Any, b: Any) -> Any:
    bits = 64 if a.type.element == ir.DoubleType() else 32
    words = ir.VectorType(ir.IntType(bits), LANES)
    unsigned = code.and_(code.bitcast(code.fsub(a, b), words), words([2 ** (bits - 1) - 1] * LANES))
    return code.bitcast(unsigned, a.type)


def _at_most(code: Any, a: Any, b: Any) -> Any:
    return code.zext(code.bitcast(code.fcmp_ordered("<=", a, b), ir.IntType(LANES)), ir.IntType(64))


filled = _binary(lambda code, a, b: code.select(code.fcmp_ordered("ord", a, a), a, b))
"""The first, with the second where it is NaN."""

lesser, greater = _binary(_choice("<")), _binary(_choice(">"))
"""The lesser and the greater of two; the second where either is NaN."""

apart = _binary(_distance)
"""The absolute difference."""

at_most = _binary(_at_most, types.uint64)
"""A word with one bit for each lane in which the first is at most the second."""

plus = _binary(ir.IRBuilder.fadd)
minus = _binary(ir.IRBuilder.fsub)
times = _binary(ir.IRBuilder.fmul)


def _folded(build: Callable[[Any, Any, Any], Any]) -> Any:
    """Return the operation that joins a vector's halves until one number is left."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = args[0]
        while half := vector.type.count // 2:
            positions = ir.VectorType(ir.IntType(32), half)
            halves = (positions(list(range(at, at + half))) for at in (0, half))
            vector = build(builder, *(builder.shuffle_vector(vector, vector, h) for h in halves))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return _intrinsic(lambda context, lanes: (lanes.dtype(lanes), generate))


least = _folded(_choice("<"))
"""The least of the lanes, none of which may be NaN."""

summed = _folded(ir.IRBuilder.fadd)
