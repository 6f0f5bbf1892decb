from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from howalike.cli import options
from howalike.cli.console import say, write
from howalike.wording import plural


def spell(
    file: Annotated[Path, Argument(metavar="FILE", help="The text to check.")],
    dictionary: Annotated[
        list[Path],
        Option("--dictionary", "-d", metavar="WORDS", help="A word a line, perhaps with a frequency; may be repeated."),
    ],
    top: Annotated[int, Option(min=1, metavar="K", help="The most suggestions for a word.")] = 5,
    max_distance: Annotated[int, Option(min=1, metavar="D", help="The most edits in a suggestion.")] = 2,
    output: options.Output = None,
    *,
    files: options.TextFiles,
) -> options.Report:
    """List the words that a dictionary lacks, with suggestions.

    Each has its line and column (from 1) and its suggestions: fewest edits first, and then the commonest.

    Example: howalike spell essay.txt --dictionary /usr/share/dict/words
    """
    import numpy as np
    import polars as pl

    from howalike.report.pages import texts
    from howalike.tables.dictionaries import read_dictionary
    from howalike.tasks.spelling import Dictionary

    files.check_output(output)
    lines = files.source(file).read_lines()
    lists, frequencies = zip(*(read_dictionary(files.source(path)) for path in dictionary))
    known = Dictionary([word for words in lists for word in words], np.concatenate(frequencies))
    table = pl.DataFrame(known.unknown(lines), {"line": int, "column": int, "word": str}, orient="row")
    words = table["word"].unique(maintain_order=True).to_list()
    suggestions = dict(zip(words, map("; ".join, known.suggest(words, top, max_distance))))
    write(table.with_columns(pl.Series("suggestions", map(suggestions.get, table["word"]), pl.String)), output)
    say(f"{plural(len(table), 'unknown word')} ({len(words):,} distinct), by a dictionary of {len(known):,}.")
    return lambda: texts.spell(file.name, lines, table, suggestions)
