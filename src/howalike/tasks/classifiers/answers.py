"""Columns of labels as people type them, where Y, yes and 是 are one class."""

import re
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from howalike.inputs.labels import read_labels
from howalike.inputs.text import clean
from howalike.tables.table import Table
from howalike.tasks.classifiers.choices import answer_of, evident_positive
from howalike.wording import did_you_mean, some_of

_NUMBER = re.compile(r"[+-]?(\d*[.,])?\d+(e[+-]?\d+)?")
_ZERO_FRACTION = re.compile(r"(?<=\d)[.,]0{1,2}$|(?<=\d)\.0+$")  # but not 1,000
_MISSING, _MISSING_UNLESS_A_NAME = {"nan", "#n/a"}, {"na", "n/a", "null", "none"}
_DISTINCT = {"0", "-1"}, {"y", "t", "p"}, {"n", "f"}  # side by side in a column, these are codes and not yes or no


def _key(label: str) -> str:
    """What is left of a label without its letter case, width, stray spaces, a full stop and a spreadsheet's ".0"."""
    key = clean(label, ("case", "width", "space"))
    key = key.rstrip(".。") or key
    return _ZERO_FRACTION.sub("", key) if _NUMBER.fullmatch(key) else key


def _order(key: str) -> tuple:
    return (0, Decimal(key.replace(",", ".")), key) if _NUMBER.fullmatch(key) else (1, 0, key)


def _is_fraction(key: str) -> bool:
    return bool(_NUMBER.fullmatch(key.removesuffix("%"))) and not key.lstrip("+-").isdigit()


@dataclass(frozen=True)
class _Column:
    name: str
    codes: np.ndarray
    spellings: list[str]
    keys: list[str]

    @classmethod
    def of(cls, table: Table, wanted: str) -> _Column:
        name = table.column(wanted)
        cells = table.values(name)
        if cells.has_nulls():
            raise ValueError(
                f"{_place(table, name, cells.is_null().arg_true()[0])} is blank ({cells.null_count():,} in all). "
                "Fill in those labels, or remove those rows."
            )
        labels = read_labels(cells, name)
        spellings = [spelling.strip() for spelling in labels.names or ()]
        return cls(name, labels.values, spellings, [_key(spelling) for spelling in spellings])

    def refuse(self, table: Table, keys: set[str], fault: str) -> None:
        if not keys.isdisjoint(self.keys):
            row = np.array([key in keys for key in self.keys])[self.codes].argmax()
            raise ValueError(f"{_place(table, self.name, row)} is {self.spellings[self.codes[row]]!r}, {fault}")


def _place(table: Table, column: str, row: int | np.integer) -> str:
    return f"row {row + 1:,} of column {column!r} in {table.name}"


def _number_classes(columns: list[_Column]) -> dict[str, int]:
    """The class of each key."""
    keys = {key for column in columns for key in column.keys}
    answers = {key: answer_of(key) for key in keys}
    distinct = any(len(group.intersection(column.keys)) > 1 for group in _DISTINCT for column in columns)
    if None not in answers.values() and not distinct:
        order = sorted(set(answers.values()), key=bool)
        return {key: order.index(answer) for key, answer in answers.items()}
    return {key: n for n, key in enumerate(sorted(keys, key=_order))}


def _read_scores(table: Table, name: str) -> np.ndarray:
    scores = table.numbers([name])
    if scores.shape[1] != 1:
        raise ValueError(f"column {name!r} holds {scores.shape[1]} numbers a row, but `scores` takes one.")
    if np.isnan(scores).any():
        raise ValueError(
            f"{_place(table, name, np.isnan(scores).argmax())} has no score. Fill it in, or remove the row."
        )
    return scores[:, 0]


@dataclass(frozen=True)
class Answers:
    """The truth and the predictions, as places in `classes`."""

    classes: list[str]
    truth: np.ndarray
    predictions: dict[str, np.ndarray]
    scores: dict[str, np.ndarray]
    positive: int | None
    remarks: list[str]

    @classmethod
    def of(cls, table: Table, truth: str, predicted: list[str], scores: list[str], positive: str | None) -> Answers:
        table = table.without_set_aside()
        columns = [_Column.of(table, name) for name in (truth, *predicted)]
        if not len(table):
            raise ValueError(f"{table.name} has no rows to score.")
        _check(table, columns)
        class_of = _number_classes(columns)
        codes = [np.array([class_of[key] for key in column.keys])[column.codes] for column in columns]
        classes, remarks = _name_classes(columns, class_of)

        chosen = None
        if positive is not None:
            chosen = _find(positive, class_of, classes)
            remarks.append(f"Took {classes[chosen]!r} as the positive class.")
            if len(classes) > 2:
                remarks.append(f"The other {len(classes) - 1:,} classes count as one.")
                codes = [(side == chosen).astype(np.int64) for side in codes]
                classes, chosen = [f"not {classes[chosen]}", classes[chosen]], 1
        elif len(classes) == 2:
            evident = evident_positive(classes)
            chosen = classes.index(evident) if evident else int(2 * codes[0].sum() <= len(table))
            why = "" if evident else ", as it is no commoner than the other"
            remarks.append(f"Took {classes[chosen]!r} as the positive class{why}; `positive` changes that.")

        values = {}
        for wanted in scores:
            if len(classes) > 2:
                raise ValueError(
                    f"there are {len(classes):,} classes. Name the one that `scores` is for with `positive`."
                )
            if np.bincount(codes[0], minlength=2).min() < 2:
                raise ValueError(
                    f"to pick and test a threshold, column {truth!r} needs two rows or more of each of two classes."
                )
            name = table.column(wanted)
            taken = name in [column.name for column in columns]
            values[f"{name} (threshold)" if taken else name] = _read_scores(table, name)
        predictions = {column.name: side for column, side in zip(columns[1:], codes[1:])}
        return cls(classes, codes[0], predictions, values, chosen, remarks)


def _check(table: Table, columns: list[_Column]) -> None:
    truth, known = columns[0], set(columns[0].keys)
    for column in columns:
        others = set(column.keys) - _MISSING_UNLESS_A_NAME
        numeric = all(_NUMBER.fullmatch(key) or key in ("true", "false") for key in others)
        missing = _MISSING | _MISSING_UNLESS_A_NAME if others and numeric else _MISSING
        column.refuse(table, missing, "which is a missing label. Fill it in, or remove the row.")
    fractions = set(filter(_is_fraction, known))
    if len(fractions) > 20 or 2 * len(fractions) > len(table):  # a few, such as half stars, can be classes
        truth.refuse(table, fractions, "which looks like a measurement or a score. `truth` needs classes.")
    for column in columns[1:]:
        unknown = set(column.keys) - known
        if len(strange := set(filter(_is_fraction, unknown))) > len(fractions):
            column.refuse(
                table, strange, "which is not a class. For probabilities, use `scores` in place of `predicted`."
            )
        if known.isdisjoint(column.keys) and None in map(answer_of, known | unknown) and len(known) > 1:
            raise ValueError(
                f"columns {truth.name!r} and {column.name!r} have no label in common: one has "
                f"{some_of(truth.spellings, 5)} and the other {some_of(column.spellings, 5)}. Write them the same way."
            )


def _name_classes(columns: list[_Column], class_of: dict[str, int]) -> tuple[list[str], list[str]]:
    """A name for each class, which is its first spelling and so the truth's if it has one, and remarks on them."""
    spellings: dict[int, dict[str, None]] = {}
    for column in columns:
        for key, spelling in zip(column.keys, column.spellings):
            spellings.setdefault(class_of[key], {})[spelling] = None
    classes = [next(iter(spellings[n])) for n in range(len(spellings))]
    remarks = [f"Read {some_of(list(ways), 5)} as one class." for ways in spellings.values() if len(ways) > 1][:5]
    true = {class_of[key] for key in columns[0].keys}
    if never := [name for n, name in enumerate(classes) if n not in true]:
        remarks.append(f"Predicted but never in the truth: {some_of(never, 5)}.")
    return classes, remarks


def _find(positive: str, class_of: dict[str, int], classes: list[str]) -> int:
    if (key := _key(positive)) in class_of:
        return class_of[key]
    answers = [answer_of(name) for name in classes]
    if None not in answers and answers.count(answer_of(key)) == 1:
        return answers.index(answer_of(key))
    raise ValueError(f"--positive {positive!r} is not one of the classes. {did_you_mean(positive, classes)}")
