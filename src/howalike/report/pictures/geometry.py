"""What a distance looks like."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from howalike.report.pictures.canvas import BLUE, GREEN, GREY, INK, ORANGE, RED, Axes, label, legend_above, picture
from howalike.wording import number

_MOST_DOTS = 20_000
_TURN = np.linspace(0, 2 * math.pi, 361)
_CIRCLE = np.array([np.cos(_TURN), np.sin(_TURN)])


def thinned(rows: np.ndarray) -> np.ndarray:
    """An even sample, small enough to draw."""
    return rows[:: len(rows) // _MOST_DOTS + 1]


def _point(axes: Axes, place: np.ndarray, name: str, colour: str) -> None:
    axes.plot(*place, "o", color=colour, markeredgecolor="white", markersize=8, zorder=5)
    axes.annotate(name, place, (6, 6), textcoords="offset points", color=colour, weight="bold", size=12, zorder=6)


@picture(4.4, 4.4)
def equal_distances(axes: Axes, a: np.ndarray, b: np.ndarray, names: Sequence[str], p: float, w: np.ndarray) -> None:
    """The curves round a that pass through b, for p = 1, 2, ∞ and the p in use."""
    for power, colour in ({p: RED} | {1: GREEN, 2: BLUE, math.inf: ORANGE}).items():

        def norm(gaps: np.ndarray, power: float = power) -> np.ndarray:
            largest = abs(gaps).max(axis=0)
            return largest * np.linalg.norm(gaps / largest * w[:, None] ** (1 / power), power, axis=0)

        radius = norm((b - a)[:, None])[0]
        style = {"linewidth": 2.6} if power == p else {"linewidth": 1.1, "linestyle": "--"}
        curve = a[:, None] + _CIRCLE * radius / norm(_CIRCLE)
        axes.plot(*curve, color=colour, label=f"p = {number(float(power))}, distance {number(radius, 4)}", **style)
    axes.plot([a[0], b[0], b[0]], [a[1], a[1], b[1]], ":", color=GREY)
    axes.plot(*zip(a, b), color=GREY, linewidth=1)
    _point(axes, a, "a", INK)
    _point(axes, b, "b", INK)
    axes.set(aspect="equal", xlabel=label(names[0]), ylabel=label(names[1]))
    legend_above(axes, 2)


@picture(4.4, 3.4)
def angle(axes: Axes, cosine: float, length_a: float, length_b: float) -> None:
    """Two vectors, in the plane that they span."""
    turn, longest = math.acos(cosine), max(length_a, length_b)
    reach_a, reach_b = max(length_a / longest, 0.15), max(length_b / longest, 0.15)
    tips = np.array([[reach_a, 0], [reach_b * cosine, reach_b * math.sin(turn)]])
    for tip, name, length, colour, lift in zip(tips, "ab", (length_a, length_b), (BLUE, ORANGE), (-16, 8)):
        arrow = {"arrowstyle": "-|>", "color": colour, "linewidth": 2, "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", tip, (0, 0), arrowprops=arrow)
        text = f"{name}, of length {number(length, 4)}"
        axes.annotate(text, tip, (0, lift), textcoords="offset points", color=colour, ha="center")
    arc = np.linspace(0, turn, 60)
    radius = 0.4 * min(reach_a, reach_b)
    axes.fill([0, *radius * np.cos(arc)], [0, *radius * np.sin(arc)], color=GREY, alpha=0.35, linewidth=0)
    axes.annotate(f"{math.degrees(turn):.1f}°", (0, 0), (0, -18), textcoords="offset points", size=12, ha="center")
    axes.update_datalim([*tips, (-0.1, -0.15), (1.1, 0.2)])
    axes.autoscale_view()
    axes.set(aspect="equal")
    axes.axis("off")


@picture(5.4, 3.4)
def overlap(axes: Axes, only_a: Sequence[str], both: Sequence[str], only_b: Sequence[str], counts: list[int]) -> None:
    """Two overlapping sets, with a few members of each part."""
    for centre, name, colour in (-0.55, "a", BLUE), (0.55, "b", ORANGE):
        x, y = centre + 1.15 * _CIRCLE[0], _CIRCLE[1]
        axes.fill(x, y, facecolor=(colour, 0.16), edgecolor=colour, linewidth=1.5)
        axes.text(centre * 2.7, 0.85, name, color=colour, weight="bold", size=14, ha="center")
    for x, part, members, count in zip((-1.12, 0, 1.12), ("only a", "both", "only b"), (only_a, both, only_b), counts):
        lines = [label(member, 11 if member.isascii() else 6) for member in members[: 6 if count <= 6 else 5]]
        lines += ["…"] if count > 6 else []
        top = 0.08 * len(lines)
        axes.text(x, top, f"{part}: {count:,}", weight="bold", ha="center", va="center")
        for n, line in enumerate(lines):
            axes.text(x, top - 0.2 - 0.155 * n, line, ha="center", va="center")
    axes.set(aspect="equal")
    axes.axis("off")


@picture(4, 4)
def edit_table(
    axes: Axes, fill: Callable[[], np.ndarray], a: Sequence[str], b: Sequence[str], path: list[tuple[int, int]]
) -> None:
    """`fill` gives the distances from each start of a to each start of b."""
    from matplotlib.colors import ListedColormap

    height, width = len(a) + 1, len(b) + 1
    table = fill().reshape(height, width)
    axes.figure.set_size_inches(max(width, 6) * 0.48, max(height, 6) * 0.48)
    shades = np.zeros(table.shape)
    for before, cell in zip([path[0], *path], path):
        shades[cell] = 1 if table[cell] == table[before] else 2
    colours = ListedColormap(["#f5f7fa", "#c5defa", "#ffc98f"])
    axes.pcolormesh(
        np.arange(width + 1) - 0.5, np.arange(height + 1) - 0.5, shades, cmap=colours, vmin=0, vmax=2, ec="w"
    )
    for (i, j), value in np.ndenumerate(table):
        style = {"weight": "bold"} if shades[i, j] else {"color": "#7b8794"}
        axes.text(j, i, number(value, 3), ha="center", va="center", **style)
    names_a, names_b = (["", *(label(letter, 10) or "␣" for letter in side)] for side in (a, b))
    axes.set_xticks(range(width), names_b, size=12, color=INK, rotation=90 * (max(map(len, names_b)) > 2))
    axes.set_yticks(range(height), names_a, size=12, color=INK)
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.set(aspect="equal", frame_on=False)
    axes.invert_yaxis()


@picture(6, 4.4)
def ellipses(
    axes: Axes,
    centre: np.ndarray,
    covariance: np.ndarray,
    radii: Sequence[float],
    names: Sequence[str],
    ordinary: np.ndarray,
    flagged: np.ndarray | None = None,
    named: dict[str, np.ndarray] | None = None,
) -> None:
    """A population in two columns, and the curves at these Mahalanobis distances from `centre`. The last is bold."""
    spread = np.sqrt(covariance.diagonal())
    correlation = np.clip(np.nan_to_num(covariance[0, 1] / spread[0] / spread[1]), -1, 1)
    shape = spread[:, None] * np.array([np.cos(_TURN), np.cos(_TURN - math.acos(correlation))])
    many = len(ordinary) > 1000
    if len(ordinary):
        dots = {"s": 5, "alpha": 0.35} if many else {"s": 16, "alpha": 0.7}
        axes.scatter(*ordinary.T, color=GREY, linewidths=0, rasterized=many, label="rows", **dots)
    if flagged is not None and len(flagged):
        size = 8 if len(flagged) > 200 else 22
        axes.scatter(*flagged.T, size, color=RED, linewidths=0, rasterized=size < 10, label="outliers")
    for radius in radii[:-1]:
        axes.plot(*(centre[:, None] + radius * shape), color=BLUE, linewidth=0.8, linestyle="--")
    last = f"distance {number(radii[-1], 4)}"
    axes.plot(*(centre[:, None] + radii[-1] * shape), color=BLUE, linewidth=2, label=last)
    for name, place in (named or {}).items():
        _point(axes, place, name, INK)
    axes.set(xlabel=label(names[0], 40), ylabel=label(names[1], 40))
    legend_above(axes)
