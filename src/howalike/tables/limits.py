"""The most that is read. Each is far above ordinary files, and keeps a damaged one from filling the memory."""

LONGEST_CELL = 10_000_000  # characters
LONGEST_LINE = 100_000_000  # bytes, in a shard
MOST_CELLS = 100_000_000  # in a sheet, or in a text file that is mostly short rows


def most_unpacked(packed: int) -> int:
    """The bytes that so many bytes of a packed or xlsx file may hold."""
    return min(max(2**28, 200 * packed), 2**32)


def check_unpacked(source: object, packed: int, unpacked: int, way_out: str) -> None:
    if unpacked > (most := most_unpacked(packed)):
        raise ValueError(f"{source} unpacks to more than {most >> 20:,} MB, which is past the limit. {way_out}")


def check_extent(source: object, height: int, width: int, allowance: int = 0) -> None:
    if height * width > max(MOST_CELLS, allowance):
        raise ValueError(
            f"{source} spans {height:,} rows and {width:,} columns, past the limit of {MOST_CELLS:,} cells. "
            "Delete any stray cells far from the table."
        )
