"""A SIMD register as a Numba value, so that a kernel is plain Python and still vector code.

`load(a, i)` gives as many items of `a` as one register holds. Arithmetic, `min`, `max`, `abs` and
`math.sqrt` work lane by lane, and a plain number beside a register stands in every lane, so one
formula serves both numbers and registers. A comparison gives an integer with a bit for each lane.
LLVM lowers all this to AVX-512, AVX2, SSE or NEON. Nothing outside this folder knows LLVM.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from howalike.runtime.lanes.building import BYTES, I32, Lanes, address, call, compare, repeat
from howalike.runtime.numba_internals import CPU_FEATURES, INLINED, cgutils

# Memory. An index is never negative, and the array must reach to the register's end.


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """array[index : index + lane count]."""
    lanes = Lanes(array.dtype)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = context.get_value_type(lanes)
        return builder.load(address(context, builder, array, args[0], args[1], vector, lanes.count), align=1)

    return lanes(array, types.intp), build


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], address(context, builder, array, args[0], args[1], args[2].type, value.count), align=1)

    return types.none(array, types.intp, value), build


@intrinsic
def peek(_: Any, array: Any, index: Any) -> Any:
    """array.flat[index], without the test for a negative index that slows a tight loop."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        item = context.get_data_type(array.dtype)
        return builder.load(address(context, builder, array, args[0], args[1], item, 1))

    return array.dtype(array, types.intp), build


@intrinsic
def poke(_: Any, array: Any, index: Any, value: Any) -> Any:
    """array.flat[index] = value, likewise."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], address(context, builder, array, args[0], args[1], args[2].type, 1))

    return types.none(array, types.intp, array.dtype), build


@intrinsic
def eight_bytes(_: Any, array: Any, index: Any) -> Any:
    """The uint64 that starts at any place in an array of bytes."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(address(context, builder, array, args[0], args[1], ir.IntType(64), 8), align=1)

    return types.uint64(array, types.intp), build


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring array.flat[index] into the cache. Any index is safe."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        call(builder, "llvm.prefetch.p0", address, I32(0), I32(3), I32(1), result=ir.VoidType())

    return types.none(array, types.intp), build


@intrinsic
def splat(_: Any, array: Any, value: Any) -> Any:
    """`value` in every lane, in the item type of `array` (or of another register)."""
    lanes = Lanes(array.dtype)
    return lanes(array, array.dtype), lambda c, b, s, args: repeat(b, c.get_value_type(lanes), args[1])


@intrinsic
def lane_count(_: Any, array: Any) -> Any:
    """How many items of `array` a register holds, as a constant. Numba reads `array.itemsize` only at run time."""
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, Lanes(array.dtype).count)


# Bits and products


@intrinsic
def popcount(_: Any, a: Any) -> Any:
    suffix = a.suffix if isinstance(a, Lanes) else f"i{a.bitwidth}"
    return a(a), lambda c, builder, s, args: call(builder, f"llvm.ctpop.{suffix}", *args)


@intrinsic
def lowest_bit(_: Any, a: Any) -> Any:
    """The place of the lowest set bit. There must be one."""
    return types.int64(types.int64), lambda c, builder, s, args: builder.cttz(args[0], ir.IntType(1)(1))


@intrinsic
def to_float(_: Any, a: Any) -> Any:
    """32-bit integer lanes as float32."""
    lanes = Lanes(types.float32)
    return lanes(a), lambda c, b, s, args: b.sitofp(args[0], c.get_value_type(lanes))


@intrinsic
def dot4(_: Any, total: Any, unsigned: Any, signed: Any) -> Any:
    """total + the sum of four byte products in each 32-bit lane: one instruction with VNNI.

    AVX2 saturates the sum of two neighbouring products at 16 bits, so keep those below 2^15.
    """

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        left, right = (builder.bitcast(a, ir.VectorType(ir.IntType(8), BYTES)) for a in args[1:])
        if BYTES == 64 and "+avx512vnni" in CPU_FEATURES:
            return call(builder, "llvm.x86.avx512.vpdpbusd.512", args[0], left, right)
        if BYTES > 16:
            twos, fours = (
                ("avx2.pmadd.ub.sw", "avx2.pmadd.wd")
                if BYTES == 32
                else ("avx512.pmaddubs.w.512", "avx512.pmaddw.d.512")
            )
            shorts = ir.VectorType(ir.IntType(16), BYTES // 2)
            sums = call(builder, f"llvm.x86.{twos}", left, right, result=shorts)
            sums = call(builder, f"llvm.x86.{fours}", sums, shorts([1] * shorts.count), result=args[0].type)
            return builder.add(args[0], sums)
        wide = ir.VectorType(I32, BYTES)
        products = builder.mul(builder.zext(left, wide), builder.sext(right, wide))
        result = args[0]
        for byte in range(4):
            picks = ir.VectorType(I32, BYTES // 4)(list(range(byte, BYTES, 4)))
            result = builder.add(result, builder.shuffle_vector(products, products, picks))
        return result

    return total(total, unsigned, signed), build


# Python's own operators, lane by lane


def _binary(functions: list[Any], emit: Callable[..., Any], result: Any = None) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return (result or a)(a, b), lambda c, builder, s, args: emit(builder, a, *args)

    def choose(a, b):  # type: ignore[no-untyped-def]  # Numba wants the very signature of the lambdas
        if isinstance(a, Lanes) and a == b:
            return lambda a, b: apply(a, b)
        if isinstance(a, Lanes) and isinstance(b, types.Number):
            return lambda a, b: apply(a, splat(a, b))
        if isinstance(b, Lanes) and isinstance(a, types.Number):
            return lambda a, b: apply(splat(b, a), b)

    for function in functions:
        overload(function, jit_options=INLINED)(choose)


def _unary(function: Any, name: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any) -> Any:
        return a(a), lambda c, builder, s, args: call(builder, f"llvm.{name}.{a.suffix}", *args)

    overload(function, jit_options=INLINED)(
        lambda a: (lambda a: apply(a)) if isinstance(a, Lanes) and a.is_float else None
    )


def _instruction(on_floats: str, on_integers: str) -> Callable[..., Any]:
    return lambda builder, lanes, a, b: getattr(builder, on_floats if lanes.is_float else on_integers)(a, b)


def _choice(how: str) -> Callable[..., Any]:
    return lambda builder, lanes, a, b: builder.select(compare(builder, lanes, how, a, b), a, b)


def _bits(how: str) -> Callable[..., Any]:
    def emit(builder: Any, lanes: Lanes, a: Any, b: Any) -> Any:
        bits = builder.bitcast(compare(builder, lanes, how, a, b), ir.IntType(lanes.count))
        return builder.zext(bits, ir.IntType(64))

    return emit


_binary([operator.add, operator.iadd], _instruction("fadd", "add"))
_binary([operator.sub, operator.isub], _instruction("fsub", "sub"))
_binary([operator.mul, operator.imul], _instruction("fmul", "mul"))
_binary([operator.and_, operator.iand], _instruction("", "and_"))
_binary([operator.or_, operator.ior], _instruction("", "or_"))
_binary([operator.xor, operator.ixor], _instruction("", "xor"))
_binary([operator.truediv], _instruction("fdiv", ""))
_binary([min], _choice("<"))
_binary([max], _choice(">"))
_binary([operator.lt], _bits("<"), types.int64)
_binary([operator.le], _bits("<="), types.int64)
_binary([operator.eq], _bits("=="), types.int64)
_binary([operator.ge], _bits(">="), types.int64)
_binary([operator.gt], _bits(">"), types.int64)
_unary(abs, "fabs")
_unary(math.sqrt, "sqrt")
