"""The arguments that name classes: `labels`, `ignore` and `pos_label`."""

import reprlib
from collections.abc import Iterable
from typing import Any

from howalike.inputs.labels import NotLabels, canonical, fault_of, require_one_kind
from howalike.inputs.libraries import as_list

_YES = "1 +1 y yes t true p pos positive 是 真 对 有 正 正例 正类 阳 阳性"
_NO = "0 -1 n no f false neg negative 否 不是 假 错 无 负 负例 负类 阴 阴性"
_ANSWERS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)


def read_classes(given: Any, name: str) -> list:
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise NotLabels(f"{name} must be a list of classes, such as [{given!r}].")
    classes = [canonical(label) for label in as_list(given)]
    for n, label in enumerate(classes):
        if fault := fault_of(label):
            raise ValueError(f"{name}[{n}] {fault}")
        require_one_kind(f"{name}[0]", classes[0], f"{name}[{n}]", label)
    return classes


def answer_of(label: Any) -> bool | None:
    """True for a label that means yes, False for one that means no, and otherwise None."""
    word = str(int(label)) if isinstance(label, int | float) else str(label).strip().casefold()
    return _ANSWERS.get(word)


def evident_positive(classes: list) -> Any:
    """The one of two classes that says yes to the other's no, or None."""
    answers = [answer_of(label) for label in classes]
    return classes[answers.index(True)] if answers in ([True], [True, False], [False, True]) else None


def positive_class(classes: list, pos_label: Any) -> Any:
    """The positive class of a score that takes only two."""
    if len(classes) > 2:
        raise ValueError(
            f"there are {len(classes):,} classes, {reprlib.repr(classes)}, but a binary score takes two. "
            'Choose average="macro", "weighted", "micro" or None.'
        )
    if pos_label is None:
        if (positive := evident_positive(classes)) is not None:
            return positive
        if [answer_of(label) for label in classes] == [False]:
            return None  # no row is positive
        raise ValueError(f"say which of the classes {classes} is the positive one, with pos_label.")
    if canonical(pos_label) not in classes and len(classes) == 2:
        raise ValueError(f"pos_label={pos_label!r} is not a valid label. Set it to one of the classes {classes}.")
    return canonical(pos_label)
