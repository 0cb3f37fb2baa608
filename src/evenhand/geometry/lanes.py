"""Instructions for kernels that numba does not use by itself: eight floats as one value, and counts of bits."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.extending import intrinsic, models, register_model

WIDTH = 8
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("lanes")


_LANES = _Lanes()
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _operation(result: Any, emit: Callable[..., Any]) -> Any:
    """Make a function of two values, either of which may be one number that stands for all lanes."""

    def typed(typer: Any, a: Any, b: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            def spread(value: Any, kind: Any) -> Any:
                number = context.cast(builder, value, kind, types.float64)
                first = builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0))
                return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))

            pairs = zip(values, signature.args, strict=True)
            return emit(builder, *(value if kind == _LANES else spread(value, kind) for value, kind in pairs))

        return result(a, b), generate

    return intrinsic(typed)


def _any_less(builder: Any, a: Any, b: Any) -> Any:
    flags = builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(WIDTH))
    return builder.icmp_unsigned("!=", flags, flags.type(0))


plus = _operation(_LANES, lambda builder, a, b: builder.fadd(a, b))
minus = _operation(_LANES, lambda builder, a, b: builder.fsub(a, b))
times = _operation(_LANES, lambda builder, a, b: builder.fmul(a, b))
least = _operation(_LANES, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
most = _operation(_LANES, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
any_less = _operation(types.boolean, _any_less)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _VECTOR.as_pointer())


def _load(typer: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8)

    return _LANES(array, types.intp), generate


def _store(typer: Any, array: Any, at: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values), align=8)
        return context.get_dummy_value()

    return types.none(array, types.intp, lanes), generate


load, store = intrinsic(_load), intrinsic(_store)  # at an index of a contiguous array of float64


def _highest(typer: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left = [builder.extract_element(values[0], ir.IntType(32)(lane)) for lane in range(WIDTH)]
        while len(left) > 1:
            a, b, *left = left
            left.append(builder.select(builder.fcmp_ordered(">", a, b), a, b))
        return left[0]

    return types.float64(lanes), generate


highest = intrinsic(_highest)


def _bit_count(typer: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, values: builder.ctpop(values[0])


def _trailing_zeros(typer: Any, word: Any) -> Any:
    return types.uint64(types.uint64), lambda context, builder, signature, values: builder.cttz(
        values[0], ir.IntType(1)(0)
    )


def _choose(typer: Any, bit: Any, if_set: Any, if_clear: Any) -> Any:
    """By masking, since a branch on the bit could not be predicted."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        a, b = (builder.bitcast(value, values[0].type) for value in values[1:])
        return builder.bitcast(
            builder.xor(b, builder.and_(builder.xor(a, b), builder.neg(values[0]))), ir.DoubleType()
        )

    return types.float64(types.uint64, types.float64, types.float64), generate


bit_count, trailing_zeros, choose = intrinsic(_bit_count), intrinsic(_trailing_zeros), intrinsic(_choose)
