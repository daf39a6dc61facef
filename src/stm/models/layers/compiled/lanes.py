"""Vectors of `LANES` numbers, for numba. Left to itself, it does not vectorise loops this short."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from stm.models.layers.compiled import LANES

_intrinsic: Any = intrinsic


class _Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        vector = ir.VectorType(manager.lookup(kind.dtype).get_value_type(), LANES)
        super().__init__(manager, kind, vector)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, array = (
        signature.args[0],
        context.make_array(signature.args[0])(context, builder, values[0]),
    )
    parts = zip(cgutils.unpack_tuple(builder, values[1]), signature.args[1], strict=True)
    index = [context.cast(builder, part, each, types.intp) for part, each in parts]
    item = cgutils.get_item_pointer(context, builder, kind, array, index)
    return builder.bitcast(item, context.get_value_type(_Lanes(kind.dtype)).as_pointer())


def _shuffled(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), LANES)(lanes))


@_intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The numbers from `array[index]` on. Its last axis must be contiguous."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4)

    return _Lanes(array.dtype)(array, index), code


@_intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values), align=4)
        return context.get_dummy_value()

    return types.none(array, index, vector), code


@_intrinsic
def zeros(_: Any, like: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.get_value_type(signature.return_type)(None)

    return _Lanes(like.dtype)(like), code


@_intrinsic
def add_product(_: Any, vector: Any, factor: Any, other: Any) -> Any:
    """`vector + factor * other`, where `factor` is a vector or one number."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first, scale, second = values
        if not isinstance(factor, _Lanes):
            scale = context.cast(builder, scale, factor, vector.dtype)
            scale = builder.insert_element(first, scale, ir.IntType(32)(0))
            scale = _shuffled(builder, scale, [0] * LANES)
        return builder.fadd(
            first, builder.fmul(scale, second, flags=["contract"]), flags=["contract"]
        )

    return vector(vector, factor, other), code


@_intrinsic
def total(_: Any, vector: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums, half = values[0], LANES // 2
        while half:
            sums = builder.fadd(sums, _shuffled(builder, sums, [k ^ half for k in range(LANES)]))
            half //= 2
        return builder.extract_element(sums, ir.IntType(32)(0))

    return vector.dtype(vector), code
