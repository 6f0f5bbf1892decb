"""A picture, and the one look that all share."""

import functools
import io
import re
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec

from howalike.runtime.warning_filters import suppress_user_warnings
from howalike.wording import printable, shorten

P = ParamSpec("P")
Axes = Any

BLUE, ORANGE, GREEN, RED, GREY, INK = "#2f6fb3", "#e07b1a", "#3a9a5b", "#c9453a", "#98a2ae", "#1f2933"
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "howalike",
    "text.parse_math": False,
    "font.size": 9.5,
    "text.color": INK,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "xtick.color": "#5f6b7a",
    "ytick.color": "#5f6b7a",
    "legend.frameon": False,
}


class Picture:
    """Drawn when first shown. A notebook shows it as it is."""

    def __init__(self, caption: str, size: tuple[float, float], draw: Callable[[Axes], None]) -> None:
        self.caption, self._size, self._draw = caption, size, draw

    @functools.cached_property
    def svg(self) -> str:
        import numpy as np
        from matplotlib import style
        from matplotlib.figure import Figure

        out = io.StringIO()
        # Matplotlib warns of glyphs that it lacks, and never has to draw.
        with suppress_user_warnings(), style.context(["default", _STYLE]), np.errstate(all="ignore"):
            figure = Figure(self._size)
            self._draw(figure.add_subplot())
            metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
            figure.savefig(out, format="svg", bbox_inches="tight", dpi=150, metadata=metadata)
        return out.getvalue()[out.getvalue().index("<svg") :]

    def inline(self) -> str:
        """Within HTML it needs no namespaces, whose names look like links."""
        return re.sub(r' xmlns(:xlink)?="[^"]*"', "", self.svg, count=2)

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return f"<Picture: {self.caption}>"


def picture(
    width: float, height: float
) -> Callable[[Callable[Concatenate[Axes, P], None]], Callable[Concatenate[str, P], Picture]]:
    """From draw(axes, ...), a function of (caption, ...) that gives a `Picture` of this many inches."""

    def decorate(draw: Callable[Concatenate[Axes, P], None]) -> Callable[Concatenate[str, P], Picture]:
        def make(caption: str, /, *args: P.args, **kwargs: P.kwargs) -> Picture:
            return Picture(caption, (width, height), lambda axes: draw(axes, *args, **kwargs))

        return make

    return decorate


def label(text: object, length: int = 22) -> str:
    return shorten(printable(" ".join(str(text).split())), length)


def legend_above(axes: Axes, columns: int = 4) -> None:
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, borderaxespad=0.3, handlelength=1.4)
