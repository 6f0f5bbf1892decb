from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from howalike.cli import options
from howalike.cli.console import say, write
from howalike.wording import plural


def find(
    pattern: Annotated[str, Argument(metavar="PATTERN", help="The text or bases to look for.")],
    file: Annotated[Path, Argument(metavar="FILE", help="Text, FASTA or FASTQ; may be packed.")],
    max_distance: Annotated[
        int | None,
        Option("--max-distance", "-k", min=0, metavar="K", help="Edits allowed. Default: one for each ten letters."),
    ] = None,
    dna: Annotated[bool, Option("--dna", help="Both strands, IUPAC codes and either letter case.")] = False,
    output: options.Output = None,
    *,
    files: options.TextFiles,
) -> options.Report:
    """List every place where a pattern occurs, give or take some edits.

    Each hit has its line (from 1) or record id, start and end there (from 0, the end left out), distance and match.

    Example: howalike find AGAGTTTGATCMTGGCTCAG reads.fastq.gz --dna --max-distance 2
    """
    import polars as pl

    from howalike.report.pages import texts as pages
    from howalike.tables.sequences import Batch, stream_sequences
    from howalike.tables.sources import SEQUENCES
    from howalike.tasks.finding import Finder

    files.check_output(output)
    if max_distance is None:
        max_distance = len(pattern.upper().replace("N", "") if dna else pattern) // 10
    try:
        finder = Finder(pattern, max_distance, dna)
    except ValueError as error:
        raise ValueError(str(error).replace("max_distance", "--max-distance").replace(" dna", " --dna")) from None
    source, sightings = files.source(file), pages.Sightings()
    records = dna or source.suffix in SEQUENCES
    searched = with_hits = found = 0

    def tables() -> Iterator[pl.DataFrame]:
        nonlocal searched, with_hits, found
        latest, item, start = -1, pl.col("item"), pl.col("start")
        for batch in stream_sequences(source, 16 * finder.length) if records else [Batch([], source.read_lines())]:
            texts, hits = batch.sequences, finder.search(batch.sequences)
            matches = pl.Series("match", [texts[hit.item][hit.start : hit.end] for hit in hits], pl.String)
            table = hits.to_frame().with_columns(matches).filter((item > 0) | (start >= batch.start))
            table = table if batch.stop is None else table.filter((item < len(texts) - 1) | (start < batch.stop))
            numbers = table["item"].unique() + searched  # of the records or lines, in the whole file
            with_hits, found = with_hits + int((numbers > latest).sum()), found + len(table)
            latest, searched = max([latest, *numbers]), searched + len(texts) - (batch.stop is not None)
            listed = table.select(
                pl.Series("id", batch.ids)[table["item"]] if records else (item + 1).alias("line"),
                pl.col("start", "end") + (item == 0).cast(int) * batch.offset,
                pl.col(["distance", "strand", "match"] if dna else ["distance", "match"]),
            )
            yield sightings.add(listed, table, texts)

    write(tables(), output)
    where = f"{with_hits:,} of {plural(searched, 'record' if records else 'line')}"
    say(f"{plural(found, 'hit')} within {plural(max_distance, 'edit')} (--max-distance), in {where}.")
    if records and not dna:
        say("Letters were compared as written. For both strands, IUPAC codes and either case, give --dna.")
    return lambda: pages.find(pattern, file.name, sightings)
