from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from howalike.cli import options
from howalike.cli.console import say, show_json, write
from howalike.wording import plural

_LISTED = 10


def copied(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="Text files, at any depth.")],
    min_words: Annotated[int, Option(min=1, metavar="N", help="The shortest passage that counts.")] = 12,
    template: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Text that all may use, such as the assignment; may be repeated."),
    ] = None,
    shares: Annotated[bool, Option("--shares", help="List the documents and how much of each is shared.")] = False,
    as_json: options.Json = False,
    output: options.Output = None,
    *,
    files: options.TextFiles,
) -> options.Report:
    """List the passages that documents share, even after light edits.

    Each has its two files, its place in each (in characters from 0), its words, similarity and both texts.

    Example: howalike copied essays --template assignment.txt
    """
    import polars as pl

    from howalike.report.pages import texts as pages
    from howalike.tables.reading import read_folder
    from howalike.tasks.copying import passages

    files.check_output(output)
    templates = {path.resolve(): files.source(path).read_text() for path in template or ()}
    rows = read_folder(files.source(folder)).cells.rows()
    essays = {name: text for name, text in rows if (folder / name).resolve() not in templates}
    if len(essays) < 2:
        raise ValueError(f"{folder} holds {plural(len(essays), 'document')}, and it takes two to share a passage.")
    names, texts = pl.Series(list(essays)), list(essays.values())
    found = passages(texts, min_words=min_words, template=list(templates.values()))

    documents = pl.DataFrame({"file": names, "words": found.length, "share": found.share})
    documents = documents.sort("share", descending=True, maintain_order=True)
    table = found.to_frame()

    def spelt_out(part: pl.DataFrame) -> pl.DataFrame:
        """Texts are added a part at a time: a passage that n documents share is written n² times."""
        for side in "left", "right":
            spans = part.select(side, f"{side}_start", f"{side}_end").iter_rows()
            part = part.with_columns(
                names[part[side]].alias(side),
                pl.Series(f"{side}_share", found.share[part[side].to_numpy()]),
                pl.Series(f"{side}_text", [texts[n][start:end] for n, start, end in spans], pl.String),
            )
        return part

    if output or not as_json:
        write(documents if shares else map(spelt_out, list(table.iter_slices(10_000)) or [table]), output)
    if as_json:
        show_json({"documents": documents.to_dicts(), **({} if shares else {"passages": spelt_out(table).to_dicts()})})

    sharing = documents.filter(pl.col("share") > 0)
    where = f"{len(sharing):,} of {plural(len(essays), 'document')}"
    say(f"{plural(len(found), 'passage')} of {plural(min_words, 'word')} or more, in {where}.")
    for name, _, share in sharing.head(0 if shares else _LISTED).iter_rows():
        say(f"{share:7.1%} of {name}", aside=True)
    if len(sharing) > _LISTED and not shares:
        say("--shares lists them all.", aside=True)
    return lambda: pages.copied(str(folder), essays, found)
