from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from howalike.cli import options
from howalike.cli.console import say, show, show_json, write


def score(
    file: Annotated[Path, Argument(metavar="FILE", help="A table with a row for each case.")],
    truth: Annotated[str, Option("--truth", metavar="C", help="The column of right answers.")],
    predicted: Annotated[
        list[str] | None,
        Option("--predicted", metavar="C", help="A column of a model's answers; repeat to compare models."),
    ] = None,
    scores: Annotated[
        list[str] | None,
        Option("--scores", metavar="C", help="A column of scores, to pick a threshold on; repeat to compare models."),
    ] = None,
    positive: Annotated[
        str | None, Option("--positive", metavar="LABEL", help="The class to find. Default: yes, or else the rarer.")
    ] = None,
    by: Annotated[
        str,
        Option(
            "--by",
            metavar="SCORE",
            help="What thresholds and models are judged by: matthews, jaccard, accuracy, balanced_accuracy, "
            "precision, recall, or f1, f2, f0.5 and the like.",
        ),
    ] = "matthews",
    level: Annotated[float, Option("--level", metavar="P", help="The intervals' confidence.")] = 0.95,
    as_json: options.Json = False,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Also write the scores by class here, as a table.")
    ] = None,
    *,
    files: options.Files,
) -> options.Report:
    """Score a classifier, and say how sure the scores are.

    Shows the confusion table, and scores by class and overall with intervals, beside those of always guessing the
    commonest class. Several models are compared with the best. A threshold on --scores is judged on rows that were
    not used to pick it.

    Example: howalike score results.csv --truth fraud --predicted old_model --predicted new_model
    """
    from howalike.report import assessments
    from howalike.report.pages import scores as page
    from howalike.tasks.classifiers import formulas, resampling
    from howalike.tasks.classifiers.answers import Answers
    from howalike.tasks.classifiers.assessment import assess

    if not predicted and not scores:
        raise ValueError("give --predicted with a column of a model's answers, or --scores with one of its scores.")
    by, level = formulas.score_named("--by", by), resampling.check_level(level, "--level")
    files.check_output(output)
    answers = Answers.of(files.table(file), truth, predicted or [], scores or [], positive)
    found = assess(answers, by, level)
    say(*answers.remarks)
    if output is not None:
        write(assessments.by_class(found), output)
    if as_json:
        show_json(assessments.as_dict(found))
        say(*assessments.warnings(found))
    else:
        show(assessments.describe(found))
    unsaid = () if as_json else assessments.warnings(found)
    return lambda: page.score(file.name, found, [*assessments.verdicts(found), *unsaid])
