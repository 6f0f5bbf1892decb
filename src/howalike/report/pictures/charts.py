"""Charts of many values. Each takes the same room however many there are."""

from collections.abc import Sequence

import numpy as np

from howalike.report.pictures.canvas import BLUE, GREEN, GREY, INK, ORANGE, RED, Axes, label, legend_above, picture
from howalike.wording import number

NAMED = 40  # the most rows or columns of a heat map that have their names beside them
_COLOURS = BLUE, ORANGE, GREEN, RED, GREY


def _mark(axes: Axes, threshold: float, name: str = "threshold") -> None:
    if np.isfinite(threshold):
        axes.axvline(threshold, color=INK, linestyle="--", linewidth=1.2, label=f"{name} {number(threshold, 4)}")


@picture(14, 2.3)
def spread(
    axes: Axes, parts: dict[str, tuple[np.ndarray, str]], what: str, counted: str, threshold: float = np.nan
) -> None:
    """A histogram of values in named parts, each with a colour."""
    from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter

    finite = {name: values[abs(values) < 1e300].astype(float) for name, (values, _) in parts.items()}
    values = np.concatenate([*finite.values(), [threshold] if abs(threshold) < 1e300 else []])
    low, high = (values.min(), values.max()) if len(values) else (0, 1)
    if what == "probability":
        low, high = 0, 1
    if high - low < 60 and what not in ("similarity", "probability") and (values % 1 == 0).all():
        edges = np.arange(low - 0.5, high + 1)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.figure.set_figwidth(min(14, 3 + 0.4 * len(edges)))
    else:
        room = 0 if high - low > 1e-6 * abs(high) else 0.05 * abs(high) or 0.05
        edges = np.array(MaxNLocator(60, steps=[1, 2, 2.5, 5, 10]).tick_values(low - room, high + room))
        edges[0], edges[-1] = min(edges[0], low), max(edges[-1], high)
    below = np.zeros(len(edges) - 1)
    for name, (_, colour) in parts.items():
        counts = np.histogram(finite[name], edges)[0]
        if len(at := np.flatnonzero(counts)):
            axes.bar(
                edges[at], counts[at], np.diff(edges)[at], below[at], align="edge", color=colour, ec="w", label=name
            )
        below += counts
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    if below.any() and below.max() > 30 * np.median(below[below > 0]):  # or one tall bar would flatten the rest
        axes.set(yscale="log", ylim=(0.7, None))
        axes.yaxis.set_minor_formatter(NullFormatter())
        counted += " (log scale)"
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.update_datalim([(edges[0], 1), (edges[-1], 1)])
    _mark(axes, threshold)
    axes.set(xlabel=what, ylabel=counted)
    if len(parts) > 1 or np.isfinite(threshold):
        legend_above(axes, 5)


@picture(5, 5)
def heat_map(
    axes: Axes,
    shades: np.ndarray,
    rows: Sequence[str],
    columns: Sequence[str],
    titles: tuple[str, str, str],
    written: np.ndarray | None = None,
    colours: str = "Blues",
    limits: tuple[float | None, float | None] = (None, None),
) -> None:
    """`titles` are of the rows, the columns and the shades. Small maps have `written` in their cells."""
    height, width = shades.shape
    small = max(height, width) <= 14
    cell = 0.75 if small else 0.42
    axes.figure.set_size_inches(np.clip(cell * width + 1.2, 3.8, 10), np.clip(cell * height * 0.8, 2.4, 8))
    shades = np.ma.masked_invalid(shades)
    image = axes.imshow(shades, colours, aspect="auto", interpolation="none", vmin=limits[0], vmax=limits[1])
    axes.set_facecolor("#e6e9ee")
    for (i, j), value in np.ndenumerate((shades.data if written is None else written) if small else []):
        red, green, blue, opacity = image.to_rgba(shades[i : i + 1, j])[0]
        colour = "white" if opacity and 0.3 * red + 0.6 * green + 0.1 * blue < 0.55 else INK
        axes.text(j, i, "" if np.isnan(value) else number(value, 3), ha="center", va="center", color=colour)
    for axis, names in (axes.yaxis, rows), (axes.xaxis, columns):
        places = np.arange(len(names))[:: 1 if len(names) <= NAMED else len(names) // 20]
        axis.set_ticks(places, [label(names[n]) for n in places], color=INK)
    if max(len(text.get_text().encode()) for text in axes.get_xticklabels()) > (8 if small else 2):
        axes.set_xticks(axes.get_xticks(), axes.get_xticklabels(), rotation=45, ha="right", rotation_mode="anchor")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.set(ylabel=label(titles[0], 40), xlabel=label(titles[1], 40))
    axes.figure.colorbar(image, label=titles[2], fraction=0.05, pad=0.03).outline.set_visible(False)


@picture(5.2, 3)
def intervals(axes: Axes, scores: Sequence[str], models: dict[str, np.ndarray], baseline: Sequence[float]) -> None:
    """Each model has a row of (value, low, high) for each score."""
    places, step = np.arange(len(scores)), 0.6 / len(models)
    axes.figure.set_figheight(0.6 + len(scores) * (0.3 + 0.12 * len(models)))
    marks = []
    for n, (value, low, high) in enumerate(figures.T for figures in models.values()):
        level, colour = places + (n - (len(models) - 1) / 2) * step, _COLOURS[n % len(_COLOURS)]
        axes.hlines(level, low, high, color=colour, linewidth=2)
        marks += axes.plot(value, level, "o", color=colour, markersize=5)
    marks += axes.plot(baseline, places, "|", color=INK, markersize=14)
    axes.set_yticks(places, [label(score, 30) for score in scores], color=INK)
    axes.set(ylim=(len(scores) - 0.5, -0.5), xlim=(min(axes.get_xlim()[0], -0.02), 1.02))
    axes.grid(axis="x", color="#e1e5ea")
    axes.legend(marks, [*map(label, models), "baseline"], loc="lower left", bbox_to_anchor=(0, 1), ncols=3)


@picture(5.6, 3.3)
def threshold_curves(axes: Axes, thresholds: np.ndarray, curves: dict[str, np.ndarray], best: float, name: str) -> None:
    """The first curve is the one that the best threshold was picked by."""
    finite = np.flatnonzero(abs(thresholds) < 1e300)
    at = np.union1d(finite[:: len(finite) // 600 + 1], finite[thresholds[finite] == best])
    for n, (score, curve) in enumerate(curves.items()):
        line = {"color": _COLOURS[n], "linewidth": 1.1 if n else 2.2, "drawstyle": "steps-pre"}
        axes.plot(thresholds[at][::-1], curve[at][::-1], label=score, **line)
    _mark(axes, best, "best:")
    axes.set(xlabel=f"threshold on {label(name, 40)}")
    axes.grid(axis="y", color="#e1e5ea")
    legend_above(axes)


@picture(3.4, 3)
def bars(axes: Axes, counts: dict[str, int], counted: str) -> None:
    axes.figure.set_figheight(0.3 + 0.36 * len(counts))
    drawn = axes.barh(range(len(counts)), list(counts.values()), 0.65, color=RED)
    axes.bar_label(drawn, list(map(number, counts.values())), padding=4)
    axes.set_yticks(range(len(counts)), list(map(label, counts)), color=INK)
    axes.set(xticks=[], xlabel=counted, ylim=(len(counts) - 0.5, -0.5))
    axes.spines["bottom"].set_visible(False)
