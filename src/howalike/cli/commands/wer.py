from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from howalike.cli import options
from howalike.cli.console import remarks, show, show_json, write


def wer(
    reference: Annotated[Path, Argument(metavar="REF", help="What was said, an utterance a line.")],
    hypothesis: Annotated[Path, Argument(metavar="HYP", help="What was heard.")],
    unit: Annotated[
        str | None, Option(metavar="U", help="word, char or mixed. Default: word, or mixed for unspaced Chinese.")
    ] = None,
    ids: Annotated[
        bool | None, Option("--ids/--no-ids", help="Lines start with an id, in any order. NIST trn needs neither.")
    ] = None,
    ignore: Annotated[
        list[str] | None, Option(metavar="LIST", help="Any of case,width,punctuation,accents. Default: none.")
    ] = None,
    top: Annotated[int, Option(min=0, metavar="N", help="How many worst utterances and commonest errors.")] = 5,
    as_json: options.Json = False,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Also write a table with a row for each utterance.")
    ] = None,
    *,
    files: options.TextFiles,
) -> options.Report:
    """Give the word or character error rate of transcripts.

    The worst utterances are shown aligned, and then the commonest errors.

    Example: howalike wer reference.txt heard.txt --ids --ignore case,punctuation
    """
    from howalike.inputs.text import ignored_names
    from howalike.report import error_rates
    from howalike.report.blocks import Page
    from howalike.tasks import utterances
    from howalike.tasks.transcripts import error_rate

    files.check_output(output)
    names, references, hypotheses = utterances.read_both(files.source(reference), files.source(hypothesis), ids)
    unit = unit or utterances.fitting_unit(references, remarks)
    result = error_rate(references, hypotheses, unit, ignored_names(ignore))  # type: ignore[arg-type]
    if not result.length:
        raise ValueError(f"{reference} holds no words, so there is no rate.")
    if output:  # only a table or a report needs Polars, which is slow to import
        import polars as pl

        ids_or_lines = pl.Series("id" if isinstance(names[0], str) else "line", names)
        write(result.to_frame().insert_column(0, ids_or_lines), output)
    if as_json:
        show_json(error_rates.figures(result, names, top))
    else:
        show(error_rates.describe(result, names, top))

    def page() -> Page:
        from howalike.report.pages import texts

        return texts.wer(result, names, str(reference), str(hypothesis))

    return page
