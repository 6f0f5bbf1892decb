"""One pair of bags straight from the user's objects, with Python's own sets. Anything unusual is left alone."""

import math
import operator
import unicodedata
from collections import Counter
from typing import Any

import numpy as np

from howalike.backends.sparse.encoder import BagRules
from howalike.inputs.bits import Bits
from howalike.inputs.tokens import Tokenizer
from howalike.kernels.sparse.scoring import EXTREME, sum_in_any_order

_NOT_TEXT = {int, float, bool, tuple, bytes}
_LONGEST = 4000  # members or characters. Past this, numbering the members is quicker.


def _are_canonical(members: Any) -> bool:
    """Whether no member is text that another spelling could equal."""
    try:
        return unicodedata.is_normalized("NFC", " ".join(members))
    except TypeError:
        return _NOT_TEXT.issuperset(map(type, members))


def _are_ordinary(weights: list) -> bool:
    """Whether all are positive, need no rescaling, and have exact products if they are whole."""
    if not {int, float}.issuperset(map(type, weights)):
        return False
    return min(weights, default=1) > 1 / EXTREME and max(weights, default=1) < 2**26 and sum(weights) < math.inf


def _as_bag(rules: BagRules, item: Any) -> Any:
    """A set, or a dict of weights; or None."""
    kind = type(item)
    if kind in (set, frozenset):
        return item if not rules.ignore and _are_canonical(item) else None
    if kind not in (str, list, tuple, dict, Counter) or len(item) > _LONGEST:
        return None
    if kind is str and isinstance(rules.tokens, Tokenizer):
        item = rules.tokens(item, rules.ignore)
    elif kind is str or rules.ignore or not _are_canonical(item):
        return None
    elif kind in (dict, Counter):
        if not _are_ordinary(list(item.values())):
            return None
    elif not (item and type(item[0]) is str):  # A list of numbers may be a vector.
        return None
    return Counter(item) if rules.weighted else set(item)


def _shared(term: Any, a: dict, b: dict) -> float:
    terms = [term(weight, b[token]) for token, weight in a.items() if token in b]
    total = sum(terms)
    return float(total) if type(total) is int and total < 2**53 else sum_in_any_order(terms, len(terms))


def _are_flags(a: Any, b: Any) -> bool:
    return 0 < len(a) == len(b) and {int, bool, float}.issuperset(map(type, a + b)) and {0, 1}.issuperset(a + b)


def count_pair(rules: BagRules, a: Any, b: Any) -> tuple[float, float, float, float] | None:
    """What two items share, their totals, and their width if they are rows of bits, or else 0."""
    if (kind := type(a)) is not type(b):
        return None
    if kind is Bits and a.packed.ndim == b.packed.ndim == 1 and a.width == b.width:
        x, y = int.from_bytes(a.packed.tobytes()), int.from_bytes(b.packed.tobytes())
        return float((x & y).bit_count()), float(x.bit_count()), float(y.bit_count()), float(a.width)
    if kind is np.ndarray and a.dtype == b.dtype == bool and a.ndim == 1 and a.shape == b.shape:
        return float(np.count_nonzero(a & b)), float(np.count_nonzero(a)), float(np.count_nonzero(b)), float(len(a))
    if kind in (list, tuple) and not rules.numbers_are_vectors and _are_flags(a, b):
        return float(sum(map(operator.mul, a, b))), float(sum(a)), float(sum(b)), float(len(a))
    a, b = _as_bag(rules, a), _as_bag(rules, b)
    if a is None or b is None:
        return None
    if not isinstance(a, dict):
        return float(len(a & b)), float(len(a)), float(len(b)), 0.0
    term = operator.mul if rules.formula.squared else min
    return _shared(term, a, b), _shared(term, a, a), _shared(term, b, b), 0.0
