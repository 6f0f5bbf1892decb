"""An error rate as figures or a table for other programs, or as text for people."""

from typing import Any

from rich.cells import cell_len

from howalike.tasks.transcripts import Aligned, ErrorRate
from howalike.wording import harmless, plural

_TITLES = {"word": "Word", "char": "Character", "mixed": "Mixed"}
_WIDTH, _MOST_ROWS = 100, 6


def figures(result: ErrorRate, names: list, top: int) -> dict[str, Any]:
    totals = "errors", "length", "rate", "substitutions", "deletions", "insertions", "unit"
    worst = [
        {
            "id": names[n],
            "errors": result.errors_each[n],
            "length": result.length_each[n],
            "reference": result.references[n],
            "hypothesis": result.hypotheses[n],
        }
        for n in result.worst(top)
    ]
    return {name: getattr(result, name) for name in totals} | {
        "utterances": len(names),
        "utterances_with_errors": (result.errors_each > 0).sum(),
        "worst": worst,
        "confusions": [{**pair._asdict(), "kind": pair.kind, "count": n} for pair, n in result.confusions()[:top]],
    }


def _visible(unit: str) -> str:
    """With a width of its own, even if it is a space or a lone mark."""
    shown = harmless(unit).replace(" ", "␣")
    return shown if cell_len(shown) or not unit else f"◌{shown}"


def _lined_up(alignment: list[Aligned], gap: str) -> list[str]:
    """Rows of three lines: the reference, the hypothesis, and a letter under each error."""
    rows, used = [["", "", ""]], 0
    for pair in alignment:
        said, heard = map(_visible, pair)
        width = max(cell_len(said), cell_len(heard))
        cells = said or "*" * width, heard or "*" * width, "" if pair.kind == "correct" else pair.kind[0].upper()
        if used and used + width > _WIDTH:
            rows.append(["", "", ""])
            used = 0
        rows[-1] = [line + cell + " " * (width - cell_len(cell)) + gap for line, cell in zip(rows[-1], cells)]
        used += width + len(gap)
    return ["  REF  {}\n  HYP  {}\n       {}".format(*map(str.rstrip, lines)) for lines in rows]


def describe(result: ErrorRate, names: list, top: int) -> str:
    noun = {"word": "word", "char": "character", "mixed": "unit"}[result.unit]
    kinds = ", ".join(plural(getattr(result, f"{kind}s"), kind) for kind in ("substitution", "deletion", "insertion"))
    lines = [
        f"{_TITLES[result.unit]} error rate {result.rate:.2%}: {plural(result.errors, 'error')} in "
        f"{plural(result.length, noun)} ({kinds}).",
        f"Errors in {(result.errors_each > 0).sum():,} of {plural(len(names), 'utterance')}.",
    ]
    for n in result.worst(top):
        name = f"Line {names[n]}" if isinstance(names[n], int) else names[n]
        lines.append(f"\n{name}: {plural(result.errors_each[n], 'error')} in {plural(result.length_each[n], noun)}")
        rows = _lined_up(result.alignment(n), "" if result.unit == "char" else " ")
        if len(rows) > _MOST_ROWS:
            faulty = [row for row in rows if not row.endswith(" ")]  # Their third line has a letter.
            rows = [*faulty[:_MOST_ROWS], "  (abridged)"]
        lines += [row.rstrip() for row in rows]
    if result.errors and top:
        lines.append("\nCommonest errors")
        for pair, count in result.confusions()[:top]:
            said, heard = map(_visible, pair)
            error = f"{said} -> {heard}" if said and heard else f"{said} deleted" if said else f"{heard} inserted"
            lines.append(f"{count:7,}  {error}")
    return "\n".join(lines)
