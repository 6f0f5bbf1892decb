"""Accessors of ragged arrays. Without reference counts, only an intrinsic can return a view of an array."""

from typing import Any

from numba import types
from numba.extending import intrinsic

LENGTH_BITS = 24


def make_ragged_accessor(data_field: str, bounds_field: str, is_packed: bool) -> Any:
    """Return an intrinsic `accessor(named_tuple, index)` that gives one row of `data_field`, without bounds checks.

    `bounds_field` has the rows' offsets or, if `is_packed`, each row's start << LENGTH_BITS | length.
    """

    @intrinsic
    def get_row(_: Any, ragged: Any, index: Any) -> Any:
        data_position = ragged.fields.index(data_field)
        bounds_position = ragged.fields.index(bounds_field)

        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            row, bounds = (
                context.make_array(ragged[position])(context, builder, builder.extract_value(args[0], position))
                for position in (data_position, bounds_position)
            )
            start = builder.load(builder.gep(bounds.data, [args[1]]))
            if is_packed:
                length = builder.and_(start, start.type(2**LENGTH_BITS - 1))
                start = builder.lshr(start, start.type(LENGTH_BITS))
            else:
                stop = builder.load(builder.gep(bounds.data, [builder.add(args[1], args[1].type(1))]))
                length = builder.sub(stop, start)
            row.data = builder.gep(row.data, [start])
            row.nitems = length
            row.shape = builder.insert_value(row.shape, length, 0)
            return row._getvalue()

        return ragged[data_position](ragged, types.intp), build

    return get_row
