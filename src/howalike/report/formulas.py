"""A metric's own function, written out as arithmetic by running it on numbers that remember how they were made."""

import math
import operator
from collections.abc import Callable
from types import FunctionType, SimpleNamespace
from typing import Any

from howalike.wording import number

_SUM, _PRODUCT, _POWER, _ATOM = range(4)


class Term(float):
    """To a function that knows nothing of this class, it is just its value."""

    text: str
    binding: int

    def __new__(cls, value: float, text: str, binding: int = _ATOM) -> Term:
        term = super().__new__(cls, value)
        term.text, term.binding = text, binding
        return term

    def __abs__(self) -> Term:
        return Term(abs(float(self)), f"|{self.text}|")


def _text(value: float, binding: int = _SUM) -> str:
    term = value if isinstance(value, Term) else Term(value, number(value))
    return f"({term.text})" if term.binding < binding or (binding and term.text[0] == "-") else term.text


def _define(name: str, sign: str, binding: int, right_binding: int) -> None:
    def apply(x: float, y: float) -> Term:
        text = f"{_text(x, binding + (binding == _POWER))}{sign}{_text(y, right_binding)}"
        return Term(getattr(operator, name)(float(x), float(y)), text, binding)

    setattr(Term, f"__{name}__", apply)
    setattr(Term, f"__r{name}__", lambda y, x: apply(x, y))


_define("add", " + ", _SUM, _SUM)
_define("sub", " − ", _SUM, _PRODUCT)
_define("mul", " × ", _PRODUCT, _PRODUCT)
_define("truediv", " / ", _PRODUCT, _POWER)
_define("pow", "^", _POWER, _ATOM)


def _written(name: str, function: Callable[..., float]) -> Callable[..., Term]:
    if name == "sqrt":
        return lambda x: Term(function(x), f"√{_text(x, _ATOM)}")
    return lambda *values: Term(function(*values), f"{name}({', '.join(map(_text, values))})")


_MATH = SimpleNamespace(
    **vars(math) | {name: _written(name, getattr(math, name)) for name in ("sqrt", "log", "log2", "log1p", "exp")}
)
_CHOICES = {"min": _written("min", min), "max": _written("max", max)}


def ratio_working(ratio: Any, values: dict[str, float], choices: bool = True) -> str:
    """ratio(*values) in names, in numbers and worked out. Unless `choices`, a min or max shows only its winner."""
    if isinstance(ratio, FunctionType):
        names = ratio.__globals__ | {"math": _MATH} | (_CHOICES if choices else {})
        ratio = FunctionType(ratio.__code__, names, argdefs=ratio.__defaults__, closure=ratio.__closure__)
    try:
        named = ratio(*(Term(value, name) for name, value in values.items()))
        counted = ratio(*(Term(value, number(value)) for value in values.values()))
    except ArithmeticError, ValueError:  # where compiled code gives NaN or infinity
        return "undefined"
    forms = [named, counted, tuple(map(float, counted))]
    return " = ".join(dict.fromkeys(f"{_text(above, _PRODUCT)} / {_text(below, _POWER)}" for above, below in forms))
