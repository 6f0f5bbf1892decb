"""Two files of utterances, paired by line or by id."""

import re

from howalike.inputs.tokens import CHINESE
from howalike.tables.sources import Source
from howalike.wording import plural, some_of

_TRN = re.compile(r"(.*?)\s*\(([^\s()]+)\)\s*").fullmatch  # NIST's format: the words, and then the id in brackets
_CODE = re.compile(r"(?=.*[0-9_/]|\w+[-.]\w)[!-~]+").fullmatch
_MANY = 30  # lines, which in real speech would not all start with different words


def _by_id(lines: list[str], path: Source, trn: bool) -> dict[str, str]:
    utterances: dict[str, str] = {}
    for number, line in enumerate(lines, 1):
        if not (parts := found.groups()[::-1] if trn and (found := _TRN(line)) else line.split(maxsplit=1)):
            continue
        if parts[0] in utterances:
            raise ValueError(
                f"{path}, line {number}: the id {parts[0]!r:.80} is repeated. Give each utterance one line."
            )
        utterances[parts[0]] = "".join(parts[1:])
    return utterances


def _is_trn(lines: list[str]) -> bool:
    """Whether every line ends in an id, and not in a remark such as (laughs)."""
    found = [_TRN(line) for line in lines if line.strip()]
    names = [each[2] for each in found if each]
    return 0 < len(names) == len(found) and (all(map(_CODE, names)) or 1 < len(set(names)) == len(names))


def _seem_to_have_ids(references: list[str], hypotheses: list[str]) -> bool:
    """Whether the lines start with distinct words, mostly the same ones on both sides, that are unlike speech."""
    said, heard = (
        [word for line in lines for word in line.split(maxsplit=1)[:1]] for lines in (references, hypotheses)
    )
    distinct = set(said)
    if not (1 < len(distinct) == len(said) < 2 * len(distinct.intersection(heard)) and "".join(said).isascii()):
        return False
    if all(map(_CODE, said)):
        return True
    later = [word for line in references for word in line.split()[1:]]
    if 2 * len(later) < len(said) or not distinct.isdisjoint(later):
        return False
    reordered = said != heard and sorted(said) == sorted(heard)
    return reordered or len(said) >= _MANY or len({word[:3] for word in said}) * 2 <= len(said)


def read_both(reference: Source, hypothesis: Source, ids: bool | None) -> tuple[list, list[str], list[str]]:
    """The utterances' ids or line numbers, the references, and the hypotheses in the same order."""
    references, hypotheses = reference.read_lines(), hypothesis.read_lines()
    trn = [ids is not False and _is_trn(lines) for lines in (references, hypotheses)]
    if ids is None and trn[0] != trn[1] and len(references) > 1:
        ending, plain = (reference, hypothesis) if trn[0] else (hypothesis, reference)
        raise ValueError(
            f"the lines of {ending} end in ids, but not all those of {plain}. "
            "Give `ids` if those start with theirs, or `ids=False` if there are none."
        )
    if ids or all(trn):
        said, heard = _by_id(references, reference, trn[0]), _by_id(hypotheses, hypothesis, trn[1])
        for path, own, other in (hypothesis, heard, said), (reference, said, heard):
            if lacking := [name for name in other if name not in own]:
                raise ValueError(
                    f"{path} lacks {plural(len(lacking), 'id')} of the other file: {some_of(lacking, 5)}. "
                    "For silence, give a line with the id alone."
                )
        return list(said), list(said.values()), [heard[name] for name in said]
    for longer, shorter in (references, hypotheses), (hypotheses, references):
        if not "".join(longer[len(shorter) :]).strip():  # blank lines at the end of one file are no utterances
            del longer[len(shorter) :]
    if len(references) != len(hypotheses):
        raise ValueError(
            f"{reference} has {plural(len(references), 'line')} and {hypothesis} has {len(hypotheses):,}. "
            "Give a line for each utterance in both, or start each line with an id and give `ids`."
        )
    if ids is None and _seem_to_have_ids(references, hypotheses):
        raise ValueError("the lines seem to start with utterance ids. Give `ids`, or `ids=False` if those are words.")
    return list(range(1, len(references) + 1)), references, hypotheses


def fitting_unit(references: list[str], remarks: list[str]) -> str:
    """By "word", a sentence of Chinese that has not been cut into words would be a single one."""
    runs = re.findall(f"[{CHINESE}]+( +(?=[{CHINESE}]))?", "\n".join(references))
    if runs and 4 * sum(map(bool, runs)) < len(runs):
        remarks.append("Counting each Chinese character and each other word (`unit='mixed'`).")
        return "mixed"
    return "word"
