"""The register type, and the pieces that its operations are built from."""

from typing import Any

from llvmlite import ir
from numba import config, types
from numba.extending import models, register_model

from howalike.runtime.numba_internals import CPU_FEATURES, cgutils

BYTES = 64 if "+avx512bw" in CPU_FEATURES else 32 if "+avx2" in CPU_FEATURES else 16
I32 = ir.IntType(32)


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype, self.count = dtype, BYTES * 8 // dtype.bitwidth
        self.is_float = isinstance(dtype, types.Float)
        super().__init__(f"Lanes[{dtype} x {self.count}]")

    @property
    def suffix(self) -> str:
        return f"v{self.count}{'f' if self.is_float else 'i'}{self.dtype.bitwidth}"


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.count))


def address(context: Any, builder: Any, kind: Any, array: Any, index: Any, target: Any, items: int) -> Any:
    """A pointer to `items` items from `index` on, counted from the start of a contiguous array."""
    view = context.make_array(kind)(context, builder, array)
    if config.BOUNDSCHECK:
        for end in index, builder.add(index, index.type(items - 1)):
            cgutils.do_boundscheck(context, builder, end, view.nitems)
    return builder.bitcast(builder.gep(view.data, [index]), target.as_pointer())


def repeat(builder: Any, vector: Any, value: Any) -> Any:
    first = builder.insert_element(ir.Constant(vector, None), value, I32(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(I32, vector.count), None))


def call(builder: Any, name: str, *args: Any, result: Any = None) -> Any:
    kind = ir.FunctionType(result or args[0].type, [a.type for a in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


def compare(builder: Any, lanes: Lanes, how: str, a: Any, b: Any) -> Any:
    if lanes.is_float:
        return builder.fcmp_ordered(how, a, b)
    return (builder.icmp_signed if lanes.dtype.signed else builder.icmp_unsigned)(how, a, b)
