"""Draws pictures with matplotlib."""

import math
from decimal import Decimal

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, NullLocator
from peers.rows import format_size

from .pictures import Chart, Matrix, Picture

# Okabe and Ito's colours, which stay apart for the colour-blind.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
MARKERS = "os^DvPX*"
TICKS_MAX = 8
LABELLED_RANKS_MAX = 32
NUMBERED_RANKS_MAX = 12
LOGARITHMIC_FROM_RATIO = 20
NAME_LETTERS_MAX = 28
MATRIX_POINTS = 320  # The font size at which one letter would fill a row.

# A host may have a $ in its name.
matplotlib.rcParams.update({"text.parse_math": False, "svg.fonttype": "none"})


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() or letter == "\n" else "?" for letter in text)


def shortened(name: str) -> str:
    return name if len(name) <= NAME_LETTERS_MAX else name[: NAME_LETTERS_MAX - 1] + "…"


def format_number(number: float, _position: object = None) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{Decimal(f'{number:.3g}'):f}"


def spaced_ticks(values: list[float]) -> list[float]:
    """Some of the measured values, far enough apart on a logarithmic axis for their labels."""
    least_ratio = (values[-1] / values[0]) ** (1 / TICKS_MAX)
    ticks = values[:1]
    for value in values[1:]:
        if value >= ticks[-1] * least_ratio:
            ticks.append(value)
    return ticks


def draw_chart(axes: Axes, chart: Chart, names: list[str]) -> None:
    for name, points in chart.lines.items():
        index = names.index(name)
        style = {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}
        if name in chart.bounds:
            style |= {"color": "grey", "linestyle": "--"}
        line = zip(*sorted(points.items()), strict=True)
        axes.plot(*line, markersize=5, zorder=100 - index, clip_on=False, **style)

    ticks = spaced_ticks(sorted({x for points in chart.lines.values() for x in points}))
    axes.set_xscale("log")
    axes.set_xticks(ticks, [format_size(int(x)) if chart.x_is_bytes else format_number(x) for x in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    if chart.x_is_bytes:
        axes.tick_params("x", labelsize="small")

    # On a logarithmic axis a ratio is a distance, so a line's small values can be compared too.
    heights = [y for points in chart.lines.values() for y in points.values()]
    if not chart.is_linear and 0 < LOGARITHMIC_FROM_RATIO * min(heights) < max(heights):
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(
            LogLocator(subs=(1, 2, 5) if max(heights) < 1e3 * min(heights) else (1,))
        )
        axes.yaxis.set_minor_formatter(NullFormatter())
    else:
        axes.set_ylim(0, 1.08 * max(heights) or 1)
    axes.yaxis.set_major_formatter(FuncFormatter(format_number))

    axes.set(xlabel=chart.x_label, ylabel=printable(chart.y_label))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    # By itself the legend would leave out a name that starts with an underscore.
    legend = axes.legend(axes.lines, ["-"] * len(axes.lines), fontsize="small")
    legend.set_zorder(200)
    for text, name in zip(legend.get_texts(), chart.lines, strict=True):
        text.set_text(printable(name))


def draw_matrix(axes: Axes, matrix: Matrix, top: float) -> None:
    colours = matplotlib.colormaps["viridis"].with_extremes(bad="0.92")
    image = axes.imshow(matrix.megabits, cmap=colours, vmin=0, vmax=top, interpolation="nearest")
    axes.figure.colorbar(image, ax=axes, label="Mb/s", shrink=0.8, format=FuncFormatter(format_number))

    count = len(matrix.ranks)
    ticks = range(0, count, math.ceil(count / LABELLED_RANKS_MAX))
    axes.set_xticks(ticks, [str(rank) for rank in ticks], rotation=90 if count > 16 else 0)
    axes.set_yticks(ticks, [shortened(printable(matrix.ranks[rank])) for rank in ticks])
    axes.set(xlabel="To rank", ylabel="From rank")
    for sender, receiver in matrix.troubles:
        frame = Rectangle((receiver - 0.46, sender - 0.46), 0.92, 0.92, fill=False)
        axes.add_patch(frame).set(edgecolor="red", linewidth=min(2.5, 20 / count))
    if count > NUMBERED_RANKS_MAX:
        axes.tick_params(labelsize="x-small")
        return

    for sender, row in enumerate(matrix.megabits):
        for receiver, rate in enumerate(row):
            lines = ["" if math.isnan(rate) else format_number(rate), matrix.troubles.get((sender, receiver))]
            text = printable("\n".join(filter(None, lines)))
            letters = max(6, *map(len, text.split("\n")))
            size = min(10, MATRIX_POINTS / count / letters)
            style = {"color": "white" if rate <= top / 2 else "black", "size": size}
            axes.text(receiver, sender, text, ha="center", va="center", **style)


def draw(picture: Picture, note: str) -> Figure:
    charts = [panel for panel in picture.panels if isinstance(panel, Chart)]
    count = len(picture.panels)
    columns = 2 if count == 4 else min(count, 3)
    rows = math.ceil(count / columns)
    size = (7.5, 5) if count == 1 else (5.2 * columns, 3.8 * rows + 0.5)
    figure = Figure(figsize=size, dpi=110, layout="constrained" if charts else "compressed")
    figure.suptitle(printable(f"{picture.title}\n{note}".strip()))

    # A line keeps its colour, and a colour its rate, in every panel.
    names = list(dict.fromkeys(name for chart in charts for name in chart.lines))
    top = max(
        (rate for panel in picture.panels if isinstance(panel, Matrix) for rate in panel.known()), default=0
    )

    for number, panel in enumerate(picture.panels, 1):
        axes = figure.add_subplot(rows, columns, number)
        axes.set_title(printable(panel.title), fontsize="medium")
        if isinstance(panel, Chart):
            draw_chart(axes, panel, names)
        else:
            draw_matrix(axes, panel, top or 1)
    return figure
