"""More operations on registers of floats: ragged ends, choices, sums across lanes, logarithms and powers."""

import math
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from howalike.runtime.lanes.building import BYTES, I32, Lanes, address, call, compare, repeat
from howalike.runtime.numba_internals import CPU_FEATURES, INLINED, cgutils

DOUBLES = Lanes(types.float64)
_I64 = ir.IntType(64)


def _registers(context: Any, builder: Any, lanes: Lanes, kinds: Any, values: Any) -> list[Any]:
    """The values, with a plain number standing in every lane."""
    vector = context.get_value_type(lanes)
    return [
        value if kind == lanes else repeat(builder, vector, context.cast(builder, value, kind, lanes.dtype))
        for kind, value in zip(kinds, values)
    ]


def _first(builder: Any, lanes: Lanes, count: Any) -> Any:
    """True in the first `count` lanes."""
    places = ir.VectorType(_I64, lanes.count)
    return builder.icmp_signed("<", places(list(range(lanes.count))), repeat(builder, places, count))


def _as_integers(builder: Any, lanes: Lanes, value: Any) -> Any:
    return builder.bitcast(value, ir.VectorType(ir.IntType(lanes.dtype.bitwidth), lanes.count))


def _converted(builder: Any, value: Any, vector: Any) -> Any:
    if value.type == vector:
        return value
    return (builder.fpext if vector.element == ir.DoubleType() else builder.fptrunc)(value, vector)


def _masked(builder: Any, lanes: Lanes, count: Any, whole: Callable[[], Any], part: Callable[[Any], Any]) -> None:
    """Masks are slow without AVX-512, so there a whole register goes without."""
    if BYTES == 64:
        part(_first(builder, lanes, count))
        return
    with builder.if_else(builder.icmp_signed(">=", count, _I64(lanes.count)), likely=True) as (full, ragged):
        with full:
            whole()
        with ragged:
            part(_first(builder, lanes, count))


def load_first(context: Any, builder: Any, lanes: Lanes, kind: Any, array: Any, index: Any, count: Any) -> Any:
    """For other intrinsics: `lanes` from floats of either size; with a `count`, only so many, and then zeros."""
    vector = ir.VectorType(context.get_value_type(kind.dtype), lanes.count)
    at = address(context, builder, kind, array, index, vector, lanes.count if count is None else 1)
    if count is None:
        return _converted(builder, builder.load(at, align=1), context.get_value_type(lanes))
    name, slot = f"llvm.masked.load.v{lanes.count}f{kind.dtype.bitwidth}.p0", cgutils.alloca_once(builder, vector)
    _masked(
        builder,
        lanes,
        count,
        lambda: builder.store(builder.load(at, align=1), slot),
        lambda mask: builder.store(call(builder, name, at, I32(1), mask, vector(0.0), result=vector), slot),
    )
    return _converted(builder, builder.load(slot), context.get_value_type(lanes))


@intrinsic
def doubles(_: Any, array: Any, index: Any, count: Any) -> Any:
    """A register of float64 from floats of either size; with a `count`, only so many, and then zeros.

    None stands for an array of ones.
    """
    whole = not isinstance(count, types.Integer)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if not isinstance(array, types.NoneType):
            return load_first(context, builder, DOUBLES, array, args[0], args[1], None if whole else args[2])
        vector = context.get_value_type(DOUBLES)
        return vector(1.0) if whole else builder.select(_first(builder, DOUBLES, args[2]), vector(1.0), vector(0.0))

    return DOUBLES(array, types.intp, types.none if whole else types.intp), build


@intrinsic
def weight(_: Any, weights: Any, index: Any) -> Any:
    """weights[index], or 1 if there are none."""
    if isinstance(weights, types.NoneType):
        return types.float32(weights, types.intp), lambda *_: ir.FloatType()(1.0)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        item = context.get_data_type(weights.dtype)
        return builder.load(address(context, builder, weights, args[0], args[1], item, 1))

    return weights.dtype(weights, types.intp), build


@intrinsic
def store_first(_: Any, array: Any, index: Any, value: Any, count: Any) -> Any:
    """Store the first `count` lanes, which is at least one, in an array of floats of either size."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        floats = _converted(builder, args[2], ir.VectorType(context.get_value_type(array.dtype), value.count))
        at = address(context, builder, array, args[0], args[1], floats.type, 1)
        name = f"llvm.masked.store.v{value.count}f{array.dtype.bitwidth}.p0"
        _masked(
            builder,
            value,
            args[3],
            lambda: builder.store(floats, at, align=1),
            lambda mask: call(builder, name, floats, at, I32(1), mask, result=ir.VoidType()),
        )

    return types.none(array, types.intp, value, types.intp), build


@intrinsic
def store_bytes(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Store whole numbers from -128 to 127, held as floats, in an array of bytes."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        whole = builder.fptosi(args[2], ir.VectorType(I32, value.count))
        codes = builder.trunc(whole, ir.VectorType(ir.IntType(8), value.count))
        builder.store(codes, address(context, builder, array, args[0], args[1], codes.type, value.count), align=1)

    return types.none(array, types.intp, value), build


@intrinsic
def is_single(_: Any, a: Any) -> Any:
    return types.boolean(a), lambda *_: ir.IntType(1)(a.dtype.bitwidth == 32)


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, in one instruction."""
    lanes = next(kind for kind in (a, b, c) if isinstance(kind, Lanes))

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return call(builder, f"llvm.fmuladd.{lanes.suffix}", *_registers(context, builder, lanes, (a, b, c), args))

    return lanes(a, b, c), build


@intrinsic
def minus(_: Any, a: Any, b: Any) -> Any:
    """a - b, on the multiplier. AMD's cores add elsewhere, so a loop that otherwise only adds gains a third."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if "+fma" not in CPU_FEATURES.split(","):
            return builder.fsub(*args)
        hidden = call(builder, f"llvm.arithmetic.fence.{a.suffix}", args[0].type(-1.0))
        return call(builder, f"llvm.fmuladd.{a.suffix}", args[1], hidden, args[0])

    return a(a, b), build


@intrinsic
def where(_: Any, bits: Any, a: Any, b: Any) -> Any:
    """`a` in the lanes for which a comparison set a bit, and `b` in the others."""
    lanes = a if isinstance(a, Lanes) else b

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        narrow = builder.trunc(args[0], ir.IntType(lanes.count))
        mask = builder.bitcast(narrow, ir.VectorType(ir.IntType(1), lanes.count))
        return builder.select(mask, *_registers(context, builder, lanes, (a, b), args[1:]))

    return lanes(types.int64, a, b), build


@intrinsic
def nans(_: Any, a: Any) -> Any:
    """A bit for each lane that holds NaN."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(builder.fcmp_unordered("uno", *args, *args), ir.IntType(a.count)), _I64)

    return types.int64(a), build


def _larger(builder: Any, lanes: Lanes, a: Any, b: Any) -> Any:
    first, second = (_as_integers(builder, lanes, value) for value in (a, b))
    return builder.bitcast(builder.select(builder.icmp_signed(">", first, second), first, second), a.type)


@intrinsic
def larger(_: Any, a: Any, b: Any) -> Any:
    """The larger of two results of `abs`, or NaN if either is: their bits are in the same order."""
    return a(a, b), lambda context, builder, signature, args: _larger(builder, a, *args)


@intrinsic
def larger_magnitude(_: Any, total: Any, a: Any) -> Any:
    """max(total, abs(a)), which may overlook NaN: one instruction with AVX-512."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if BYTES == 64 and "+avx512dq" in CPU_FEATURES:
            name = f"llvm.x86.avx512.mask.range.{'pd' if a.count == 8 else 'ps'}.512"
            return call(builder, name, *args, I32(0b1011), args[0], ir.IntType(a.count)(-1), I32(4))
        size = call(builder, f"llvm.fabs.{a.suffix}", args[1])
        return builder.select(compare(builder, a, ">", size, args[0]), size, args[0])

    return a(total, a), build


def _across(merge: Callable[..., Any]) -> Any:
    @intrinsic
    def across(_: Any, a: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            value, half = args[0], a.count // 2
            while half:
                partners = ir.VectorType(I32, a.count)([lane ^ half for lane in range(a.count)])
                value, half = merge(builder, a, value, builder.shuffle_vector(value, value, partners)), half // 2
            return builder.extract_element(value, I32(0))

        return a.dtype(a), build

    return across


sum_across = _across(lambda builder, lanes, a, b: builder.fadd(a, b))
largest_across = _across(_larger)
least_across = _across(lambda builder, lanes, a, b: builder.select(compare(builder, lanes, "<", a, b), a, b))


def _polynomial(builder: Any, x: Any, coefficients: list[float]) -> Any:
    result = x.type(coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        result = call(builder, f"llvm.fmuladd.{DOUBLES.suffix}", result, x, x.type(coefficient))
    return result


@intrinsic
def log2(_: Any, a: Any) -> Any:
    """For finite float64 above 0: the exponent, and the series of 2 atanh((m - 1) / (m + 1)) for the mantissa."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        floats = args[0].type
        subnormal = compare(builder, a, "<", args[0], floats(2.0**-1022))
        bits = _as_integers(builder, a, builder.select(subnormal, builder.fmul(args[0], floats(2.0**54)), args[0]))
        root_half, places = bits.type(0x3FE6A09E667F3BCD), bits.type(52)
        exponent = builder.ashr(builder.sub(bits, root_half), places)
        m = builder.bitcast(builder.sub(bits, builder.shl(exponent, places)), floats)
        whole = builder.sitofp(builder.trunc(exponent, ir.VectorType(I32, a.count)), floats)
        whole = builder.fsub(whole, builder.select(subnormal, floats(54.0), floats(0.0)))
        s = builder.fdiv(builder.fsub(m, floats(1.0)), builder.fadd(m, floats(1.0)))
        series = _polynomial(builder, builder.fmul(s, s), [2 / math.log(2) / (2 * n + 1) for n in range(10)])
        return call(builder, f"llvm.fmuladd.{a.suffix}", s, series, whole)

    return DOUBLES(DOUBLES), build


@intrinsic
def exp2(_: Any, a: Any) -> Any:
    """For float64 from -1023, which gives 0, to 1024, which gives infinity."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        rounder = args[0].type(2.0**52 + 1023)  # adding it leaves the biased exponent in the last bits
        shifted = builder.fadd(args[0], rounder)
        fraction = builder.fsub(args[0], builder.fsub(shifted, rounder))
        bits = _as_integers(builder, a, shifted)
        whole = builder.bitcast(builder.shl(bits, bits.type(52)), args[0].type)
        series = _polynomial(builder, fraction, [math.log(2) ** n / math.factorial(n) for n in range(13)])
        return builder.fmul(whole, series)

    return DOUBLES(DOUBLES), build


def _exchanged(builder: Any, rows: list[Any], size: int) -> list[Any]:
    """Swap the two squares of `size` that lie off the diagonal of each square twice as large."""
    count, result = len(rows), []
    for n in range(count):
        upper, lower = rows[n & ~size], rows[n | size]
        picks = [(lane & ~size | n & size) + count * bool(lane & size) for lane in range(count)]
        result.append(builder.shuffle_vector(upper, lower, ir.VectorType(I32, count)(picks)))
    return result


@intrinsic
def transpose(_: Any, source: Any, at: Any, stride: Any, height: Any, width: Any, target: Any, to: Any) -> Any:
    """Store a square of `source` by columns, in every other register of `target`.

    Past `height` its last row is repeated, and past `width` it is zeros.
    """
    lanes = Lanes(target.dtype)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        array, at, stride, height, width, out, to = args
        rows = []
        for n in range(1, lanes.count + 1):
            rows.append(load_first(context, builder, lanes, source, array, at, width))
            at = builder.add(at, builder.select(builder.icmp_signed(">", height, height.type(n)), stride, at.type(0)))
        for power in range(lanes.count.bit_length() - 1):
            rows = _exchanged(builder, rows, 2**power)
        for n, row in enumerate(rows):
            place = builder.add(to, to.type(2 * n * lanes.count))
            builder.store(row, address(context, builder, target, out, place, row.type, lanes.count), align=1)

    return types.none(source, *[types.intp] * 4, target, types.intp), build


def add_term(total: Any, term: Any, w: Any) -> Any:
    """total + w * term. A term given as its two factors still takes one fused multiply-add."""
    raise NotImplementedError


@overload(add_term, jit_options=INLINED)
def _add_term(total, term, w):  # type: ignore[no-untyped-def]  # Numba wants the very signature of the lambdas.
    if isinstance(term, types.BaseTuple):
        return lambda total, term, w: fma(term[0] * w, term[1], total)
    return lambda total, term, w: fma(term, w, total)
