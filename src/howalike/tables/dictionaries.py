"""A file of right spellings, perhaps with their frequencies."""

import re

import numpy as np
import polars as pl

from howalike.tables.reading import read_table
from howalike.tables.sources import Source
from howalike.tables.table import Table

_TABLES = ".csv", ".tsv", ".xlsx", ".xls", ".parquet", ".jsonl"
_NUMBER = r"[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?"
_WORDS, _FREQUENCY = r"(?i)words?|terms?|词语?|单词", r"(?i).*(?:freq|count|词频|次数).*"


def _from_lines(lines: list[str]) -> pl.DataFrame:
    """A word a line. A number may follow it, and in jieba's dictionaries a tag follows that."""
    if lines and re.fullmatch(rf"(?:{_WORDS[4:]})[\s,;]+{_FREQUENCY[4:]}", lines[0], re.IGNORECASE):
        lines = lines[1:]
    text, ending = pl.Series(lines, dtype=pl.String).str.strip_chars(), rf"[\s,;]+({_NUMBER})(?:\s+\w+)?$"
    return pl.DataFrame({"word": text.str.replace(ending, ""), "frequency": text.str.extract(ending).cast(float)})


def _hunspell_words(source: Source) -> list[str]:
    """Such a file starts with a count. After a word come its flags, behind a slash, and then any notes."""
    lines = source.read_lines()
    if not lines or not re.match(r"\s*\d+\s*(?:#|$)", lines[0]):
        return lines
    source.remarks.append(f"{source} is a Hunspell dictionary. Its words count, but not the forms that its flags make.")
    return [re.split(r"(?<!\\)/|\t|\s\w\w:|^[\s#]", line)[0].replace("\\/", "/") for line in lines[1:]]


def _from_table(table: Table) -> pl.DataFrame:
    numeric = [name for name in table.number_columns if not re.fullmatch(r"(?i)rank|id|index|no\.?|序号|排名", name)]
    numeric = [name for name in numeric if re.fullmatch(_FREQUENCY, name)] or numeric
    wordy = [name for name in table.cells.columns if re.fullmatch(_WORDS, name)] or table.text_columns
    if not wordy or len(numeric) > 1:
        raise ValueError(
            f"in {table.name}, name the column of words 'word', and that of their frequencies 'frequency'."
        )
    frequency = table.numbers(numeric)[:, 0] if numeric else np.zeros(len(table))
    entries = pl.DataFrame({"word": table.values(wordy[0]).str.strip_chars(), "frequency": frequency})
    headless = re.fullmatch(_NUMBER, numeric[0]) if numeric else not re.fullmatch(_WORDS, wordy[0])
    return pl.concat([_from_lines([" ".join([wordy[0], *numeric])]), entries]) if headless else entries


def read_dictionary(source: Source) -> tuple[list[str], np.ndarray]:
    if source.suffix in _TABLES:
        entries = _from_table(read_table(source))
    else:
        entries = _from_lines(_hunspell_words(source) if source.suffix == ".dic" else source.read_lines())
    entries = entries.filter(pl.col("word") != "")
    if entries.is_empty():
        raise ValueError(f"{source} holds no words. A dictionary has one a line, perhaps with its frequency after it.")
    return entries["word"].to_list(), entries["frequency"].to_numpy()
