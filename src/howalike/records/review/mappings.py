"""The file in which the user keeps each value's standard spelling."""

from pathlib import Path

import polars as pl

from howalike.records.review.ids import rows_with
from howalike.tables.reading import read_table
from howalike.tables.sources import Reading, Source
from howalike.tables.table import Table

_SCHEMA = {"value": pl.String, "standard": pl.String, "count": pl.Int64}


def read_mapping(mapping: Table | None, values: pl.Series) -> pl.DataFrame:
    """Return all rows of `mapping`, with the user's own columns last. `values` are those of the column to map."""
    if mapping is None:
        return pl.DataFrame(schema=_SCHEMA)
    value_name = mapping.column("value")
    standard_name = mapping.column("standard")
    count_name = mapping.find("count")

    def read_restored(name: str) -> pl.Series:
        """A spreadsheet turns the code 007 into 7."""
        texts = mapping.values(name).str.strip_chars()
        indices = texts.str.contains(r"^\d[\d.,eE+]*$").arg_true()
        originals = values.gather(rows_with(texts[indices], values, mapping.name))
        return texts.scatter(indices, originals.fill_null(texts[indices]))

    counts = (
        mapping.values(count_name).cast(pl.Float64, strict=False) if count_name else pl.zeros(len(mapping), eager=True)
    )
    rows = pl.DataFrame(
        {
            "value": read_restored(value_name),
            "standard": read_restored(standard_name),
            "count": counts.cast(pl.Int64, strict=False),
        }
    )
    distinct = rows.drop_nulls("value").select("value", pl.coalesce("standard", "value").alias("standard"))
    conflicts = distinct.unique(maintain_order=True).filter(pl.col("value").is_duplicated())
    if len(conflicts):
        value = conflicts["value"][0]
        first, second = conflicts.filter(value=value)["standard"][:2]
        raise ValueError(f"{mapping.name} maps {value!r} to both {first!r} and {second!r}. Keep one of them.")
    other_names = [name for name in mapping.cells.columns if name not in (value_name, standard_name, count_name)]
    return rows.hstack([mapping.values(name) for name in other_names])


def _find_workbook_extras(path: Path) -> str | None:
    import openpyxl

    workbook = openpyxl.load_workbook(path)
    if len(workbook.sheetnames) > 1:
        return "other sheets"
    cells = [cell for row in workbook.worksheets[0].iter_rows() for cell in row]
    if any(cell.data_type == "f" for cell in cells):
        return "formulas"
    return "comments" if any(cell.comment for cell in cells) else None


def require_lossless_rewrite(path: Path, mapping: Table) -> None:
    """Raise ValueError if the file `path` holds more than the table `mapping` that was read from it."""
    suffix = path.suffix.lower()
    extras = _find_workbook_extras(path) if suffix in (".xlsx", ".xlsm") else None
    if not extras and suffix not in (".parquet", ".json", ".jsonl", ".ndjson"):
        all_rows = read_table(Source(path, Reading(header_row=0, all_rows=True)))
        if len(all_rows) > len(mapping) + 1 or mapping.set_aside:
            extras = "titles or totals"
    if extras:
        raise ValueError(
            f"the column has values that {path} lacks, and adding them would delete its {extras}. "
            "Save the mapping's table alone in a file of its own, and give that as `mapping`."
        )
