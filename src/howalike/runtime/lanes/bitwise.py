"""Bit operations that take a register or a plain integer alike, and keep its type."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from howalike.runtime.lanes.building import BYTES, I32, Lanes, address, call, repeat

ENTRIES = 16  # in a table for `pick_from`


def _constant(like: Any, value: int) -> Any:
    return like.type([value] * like.type.count if isinstance(like.type, ir.VectorType) else value)


@intrinsic
def flip(_: Any, a: Any) -> Any:
    return a(a), lambda c, builder, s, args: builder.xor(args[0], _constant(args[0], -1))


class _Bits:
    """A value in LLVM, for a formula to be written out on."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.value = builder, value

    def __and__(self, other: _Bits) -> _Bits:
        return _Bits(self.builder, self.builder.and_(self.value, other.value))

    def __or__(self, other: _Bits) -> _Bits:
        return _Bits(self.builder, self.builder.or_(self.value, other.value))

    def __xor__(self, other: _Bits) -> _Bits:
        return _Bits(self.builder, self.builder.xor(self.value, other.value))

    def __invert__(self) -> _Bits:
        return _Bits(self.builder, self.builder.xor(self.value, _constant(self.value, -1)))


def gate(formula: Callable[[Any, Any, Any], Any]) -> Any:
    """Any formula of &, |, ^ and ~ on three values. With AVX-512 it is one instruction, which LLVM often misses."""

    @intrinsic
    def apply(_: Any, a: Any, b: Any, c: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            if BYTES < 64 or not isinstance(a, Lanes):
                return formula(*(_Bits(builder, value) for value in args)).value
            words = [builder.bitcast(value, ir.VectorType(I32, 16)) for value in args]
            table = I32(formula(0xF0, 0xCC, 0xAA) & 0xFF)
            return builder.bitcast(call(builder, "llvm.x86.avx512.pternlog.d.512", *words, table), args[0].type)

        kind = types.unliteral(a)
        return kind(kind, kind, kind), build

    return apply


@intrinsic
def shift_left(_: Any, a: Any, places: Any) -> Any:
    return a(a, a.dtype), lambda c, b, s, args: b.shl(args[0], repeat(b, args[0].type, args[1]))


@intrinsic
def shift_right(_: Any, a: Any, places: Any) -> Any:
    return a(a, a.dtype), lambda c, b, s, args: b.lshr(args[0], repeat(b, args[0].type, args[1]))


@intrinsic
def add_lanes(_: Any, a: Any) -> Any:
    """The sum of a register's whole numbers."""
    name = f"llvm.vector.reduce.add.{a.suffix}"
    return a.dtype(a), lambda c, builder, s, args: call(builder, name, *args, result=args[0].type.element)


@intrinsic
def largest_lane(_: Any, a: Any) -> Any:
    """Of a register's unsigned numbers."""
    name = f"llvm.vector.reduce.umax.{a.suffix}"
    return a.dtype(a), lambda c, builder, s, args: call(builder, name, *args, result=args[0].type.element)


@intrinsic
def add_where(_: Any, chosen: Any, total: Any, amount: Any) -> Any:
    """Add in each unsigned lane in which `chosen` is not 0. A sum stops at the most that a lane holds."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        added = call(builder, f"llvm.uadd.sat.{total.suffix}", *args[1:])
        return builder.select(builder.icmp_unsigned("!=", args[0], _constant(args[0], 0)), added, args[1])

    return total(total, total, total), build


@intrinsic
def top_bit(_: Any, a: Any) -> Any:
    """The highest bit of each lane, as 0 or 1."""
    width = (a.dtype if isinstance(a, Lanes) else a).bitwidth
    return a(a), lambda c, builder, s, args: builder.lshr(args[0], _constant(args[0], width - 1))


@intrinsic
def any_bit(_: Any, a: Any) -> Any:
    """Whether any bit of a register is set."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole = ir.IntType(a.count)
        set_lanes = builder.icmp_unsigned("!=", args[0], _constant(args[0], 0))
        return builder.icmp_unsigned("!=", builder.bitcast(set_lanes, whole), whole(0))

    return types.boolean(a), build


@intrinsic
def store_resized(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Store signed lanes in an array of wider or narrower integers."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = ir.VectorType(context.get_data_type(array.dtype), value.count)
        resize = builder.sext if array.dtype.bitwidth > value.dtype.bitwidth else builder.trunc
        place = address(context, builder, array, args[0], args[1], vector, value.count)
        builder.store(resize(args[2], vector), place, align=1)

    return types.none(array, types.intp, value), build


@intrinsic
def pick_from(_: Any, array: Any, index: Any, picks: Any) -> Any:
    """array[index + pick] in each 32-bit lane, for picks below ENTRIES: one instruction with AVX-512."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        table = address(context, builder, array, args[0], args[1], ir.VectorType(I32, ENTRIES), ENTRIES)
        if BYTES == 64:
            return call(builder, "llvm.x86.avx512.permvar.si.512", builder.load(table, align=1), args[2])
        entries, result = builder.bitcast(table, I32.as_pointer()), args[2]
        for lane in map(I32, range(picks.count)):
            entry = builder.load(builder.gep(entries, [builder.extract_element(args[2], lane)]))
            result = builder.insert_element(result, entry, lane)
        return result

    return picks(array, types.intp, picks), build
