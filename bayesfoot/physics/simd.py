"""Sixteen float32 values that numba treats as one number.

Arithmetic and comparisons on `Simd` compile to vector instructions, whatever their width on the
machine. LLVM's own vectoriser gives up on loops as short and as branchy as the kernels' are.
These functions work only inside a kernel.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from bayesfoot.physics.compiling import inlined

WIDTH = 16

type Simd = Any
type Mask = Any

_FLOATS, _INTS, _BITS = (
    ir.VectorType(element, WIDTH) for element in (ir.FloatType(), ir.IntType(32), ir.IntType(1))
)
_FUSE = ("contract",)  # lets a multiplication and an addition become one instruction


class _Vector(types.Type):
    pass


_lanes, _mask = _Vector("Simd"), _Vector("Mask")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, _FLOATS if kind == _lanes else _BITS)


def _shuffle(builder: Any, first: Any, second: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(_INTS, picks))


def _operands(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """The arguments, with each plain number copied into every lane."""

    def widened(number: Any, kind: Any) -> Any:
        single = context.cast(builder, number, kind, types.float32)
        first = builder.insert_element(_FLOATS(ir.Undefined), single, ir.IntType(32)(0))
        return _shuffle(builder, first, first, [0] * WIDTH)

    pairs = zip(arguments, signature.args, strict=True)
    return [value if isinstance(kind, _Vector) else widened(value, kind) for value, kind in pairs]


def _instruction(emit: Callable[..., Any], arity: int, result: Any = _lanes) -> Any:
    """A function for kernels, from `emit(builder, *operands)`, which writes its LLVM code."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit(builder, *_operands(context, builder, signature, arguments))

    typers = {
        1: lambda _, a: (result(a), generate),
        2: lambda _, a, b: (result(a, b), generate),
        3: lambda _, a, b, c: (result(a, b, c), generate),
    }
    return intrinsic(typers[arity])


def _call(builder: Any, name: str, result: Any, *operands: Any, flags: tuple = ()) -> Any:
    kind = ir.FunctionType(result, [operand.type for operand in operands])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
    return builder.call(function, operands, fastmath=flags)


def _operator(symbols: list[Any], emit: Callable[..., Any], result: Any = _lanes) -> None:
    apply = _instruction(emit, 2, result)
    for symbol in symbols:
        overload(symbol, jit_options={"forceinline": True})(
            lambda a, b: (lambda a, b: apply(a, b)) if {a, b} & {_lanes, _mask} else None
        )


_operator([operator.add, operator.iadd], lambda b, x, y: b.fadd(x, y, flags=_FUSE))
_operator([operator.sub, operator.isub], lambda b, x, y: b.fsub(x, y, flags=_FUSE))
_operator([operator.mul, operator.imul], lambda b, x, y: b.fmul(x, y, flags=_FUSE))
_operator([operator.truediv], lambda b, x, y: b.fdiv(x, y))
_operator([operator.gt], lambda b, x, y: b.fcmp_ordered(">", x, y), _mask)
_operator([operator.le], lambda b, x, y: b.fcmp_ordered("<=", x, y), _mask)
_operator([operator.and_], lambda b, x, y: b.and_(x, y), _mask)


def _running_sum(builder: Any, x: Any) -> Any:
    for shift in (1, 2, 4, 8):
        picks = [lane - shift if lane >= shift else WIDTH for lane in range(WIDTH)]
        x = builder.fadd(x, _shuffle(builder, x, _FLOATS(None), picks))
    return x


def _total(builder: Any, x: Any) -> Any:
    zero = ir.FloatType()(0)
    return _call(builder, "vector.reduce.fadd", zero.type, zero, x, flags=("reassoc", "nsz"))


def _largest(builder: Any, x: Any) -> Any:
    return _call(builder, "vector.reduce.fmax", ir.FloatType(), x, flags=("nnan",))


def _any(builder: Any, mask: Any) -> Any:
    bits = builder.bitcast(mask, ir.IntType(WIDTH))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


def _times_power_of_two(builder: Any, x: Any, whole: Any) -> Any:
    exponent = builder.shl(builder.fptosi(whole, _INTS), _INTS([23] * WIDTH))
    return builder.bitcast(builder.add(builder.bitcast(x, _INTS), exponent), _FLOATS)


def _nearest_power_of_two(builder: Any, x: Any) -> Any:
    past_root_half = builder.sub(builder.bitcast(x, _INTS), _INTS([0x3F3504F3] * WIDTH))
    return builder.sitofp(builder.ashr(past_root_half, _INTS([23] * WIDTH)), _FLOATS)


full = _instruction(lambda b, x: x, 1)
where = _instruction(lambda b, mask, x, y: b.select(mask, x, y), 3)
minimum = _instruction(lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y), 2)
maximum = _instruction(lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y), 2)
sqrt = _instruction(lambda b, x: _call(b, "sqrt", _FLOATS, x), 1)
running_sum = _instruction(_running_sum, 1)
swap_pairs = _instruction(lambda b, x: _shuffle(b, x, x, [i ^ 1 for i in range(WIDTH)]), 1)
total = _instruction(_total, 1, types.float32)
largest = _instruction(_largest, 1, types.float32)
any_lane = _instruction(_any, 1, types.boolean)
_rounded = _instruction(lambda b, x: _call(b, "rint", _FLOATS, x), 1)
_scaled = _instruction(_times_power_of_two, 2)
_exponent = _instruction(_nearest_power_of_two, 1)


def _row(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    row = context.cast(builder, arguments[1], signature.args[1], types.intp)
    start = builder.gep(data, [builder.mul(row, row.type(WIDTH))])
    return builder.bitcast(start, _FLOATS.as_pointer())


def _is_rows(array: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == types.float32 and array.layout == "C"


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """Row `row` of a contiguous float32 array, seen as rows of `WIDTH`. Bounds aren't checked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row(context, builder, signature, arguments), typ=_FLOATS, align=4)

    return (_lanes(array, row), generate) if _is_rows(array) else None


@intrinsic
def store(_: Any, array: Any, row: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _row(context, builder, signature, arguments), align=4)

    return (types.none(array, row, _lanes), generate) if _is_rows(array) else None


@intrinsic
def prefetch(_: Any, array: Any, row: Any) -> Any:
    """Starts to bring a row into the cache. A row that doesn't exist is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_row(context, builder, signature, arguments), cgutils.voidptr_t)
        read, keep_close, data = (cgutils.int32_t(flag) for flag in (0, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [address.type] + [cgutils.int32_t] * 3)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, read, keep_close, data])

    return (types.none(array, row), generate) if _is_rows(array) else None


@inlined
def add_to(array: Any, row: int, value: Simd) -> None:
    store(array, row, load(array, row) + value)


@inlined
def exp(x: Simd) -> Simd:
    """Within 4e-7 of exp(x), relatively, but for x's own rounding. x is held within ±35."""
    power = minimum(maximum(x, -35.0), 35.0) * 1.4426950408889634
    whole = _rounded(power)
    r = power - whole
    r2 = r * r
    # A least-squares fit of 2^r on [-1/2, 1/2], grouped so that its parts run side by side.
    high = 0.00967174 + 0.00132187 * r
    return _scaled(1 + 0.69314686 * r + r2 * (0.24022237 + 0.05550893 * r + r2 * high), whole)


@inlined
def log(x: Simd) -> Simd:
    """Within 2e-6 of log(x), but for the result's own rounding, for positive finite x."""
    whole = _exponent(x)
    near_one = _scaled(x, 0 - whole)
    z = (near_one - 1) / (near_one + 1)
    return 0.69314718 * whole + z * (2 + z * z * (2 / 3 + 0.4 * z * z))


@inlined
def logistic(x: Simd) -> Simd:
    return 1 / (1 + exp(0 - x))
