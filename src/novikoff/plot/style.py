"""Colours, markers and text. Users' words are never parsed as mathematics."""

import math
from functools import cache
from typing import Any, TypedDict

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import FixedLocator
from matplotlib.typing import ColorType
from rich.cells import cell_len

from novikoff.core.types import Array
from novikoff.core.words import inert, shortened

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, PURPLE = "#1683c4", "#dd7a00", "#009e73", "#cc79a7"
GREY, RED = "#888888", "#e5383b"
COLOURS = [BLUE, ORANGE, GREEN, PURPLE, "#56b4e9", "#d55e00", "#c9b900", GREY]
MARKERS = ["o", "^", "s", "D", "v", "P", "X", "*", "<", ">"]
LINE_STYLES = ["-", "--"]  # of the negative class, and of the positive one
LONGEST_LABEL = 34  # characters, which fill the width of a small figure
TICK_LINE = 22  # characters of a name beside an axis
_WIDE_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Source Han Sans SC",
    "PingFang SC",
    "Microsoft YaHei",
    "WenQuanYi Zen Hei",
    "Arial Unicode MS",
)
_LABEL = "novikoff_label"  # the attribute in which an artist carries its entry in the legend


def colour(k: int) -> str:
    return COLOURS[k % len(COLOURS)]


def marker(k: int) -> str:
    return MARKERS[k % len(MARKERS)]


def ink() -> ColorType:
    text_colour: ColorType = matplotlib.rcParams["text.color"]
    return text_colour


@cache
def _wide_font() -> str | None:
    """An installed font with Chinese and Japanese characters."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return next((name for name in _WIDE_FONTS if name in installed), None)


class _TextOptions(TypedDict):
    parse_math: bool
    usetex: bool
    fontfamily: list[str]


def _literal() -> _TextOptions:
    """The options under which any text is drawn as it is spelled."""
    families = list(matplotlib.rcParams["font.family"])
    if wide_font := _wide_font():
        families.append(wide_font)
    return _TextOptions(parse_math=False, usetex=False, fontfamily=families)


def one_line(text: object) -> str:
    return inert(str(text)).replace("\n", " ")


def short(text: object, most: int = 28) -> str:
    words = one_line(text)
    return words if len(words) <= most else words[: most - 1] + "…"


def new_axes(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def figure_of(ax: Axes) -> Figure:
    """The whole figure, even if the axes lie in a subfigure."""
    return ax.figure.figure


def tag(artist: Artist, gid: str, label: str | None = None) -> None:
    """`gid` finds the artist again, and `label` puts it in the legend."""
    artist.set_gid(gid)
    setattr(artist, _LABEL, label)


def _on_two_lines(name: str) -> str:
    """Broken after a blank or a mark, if one stands where both lines fit."""
    if len(name) <= TICK_LINE:
        return name
    fitting = range(len(name) - TICK_LINE, TICK_LINE + 1)
    cut = max((k for k in fitting if name[k - 1] in " _:="), default=TICK_LINE)
    return f"{name[:cut].rstrip()}\n{name[cut:]}"


def name_ticks(axis: Axis, names: list[str]) -> None:
    """One for each of 0, 1, 2 and so on. Long ones lean side by side, or else take two lines."""
    is_across = axis.axis_name == "x"  # type: ignore[attr-defined]
    most = 16 if is_across else 2 * TICK_LINE
    names = shortened(list(map(one_line, names)), most)
    look: dict[str, Any] = {}
    if is_across and len(names) * (max(map(cell_len, names)) + 1) > 34:
        look = {"rotation": 50, "horizontalalignment": "right", "rotation_mode": "anchor"}
    elif max(map(len, names), default=0) > TICK_LINE:
        names, look = list(map(_on_two_lines, names)), {"size": "small", "linespacing": 1}
    axis.set_ticks(range(len(names)), names, **look, **_literal())


def draw_cells(ax: Axes, counts: Array, shades: Array, is_framed: Array) -> None:
    """A table of counts. Its tints are see-through, so that the ink reads on any ground."""
    size = min(11, 220 / (counts.shape[1] * len(f"{counts.max():,.0f}")))  # in points
    for (i, j), value in np.ndenumerate(counts):
        frame = ORANGE if is_framed[i, j] else "none"
        tint = to_rgba(BLUE, 0.06 + 0.5 * float(shades[i, j]))
        ax.add_patch(
            Rectangle(
                (j - 0.45, i - 0.45), 0.9, 0.9, facecolor=tint, edgecolor=frame, linewidth=1.6
            )
        )
        words = f"{value:,.0f}" if value % 1 == 0 or value > 100 else f"{value:.2g}"
        ax.text(j, i, words, horizontalalignment="center", verticalalignment="center", size=size)
    ax.set(xlim=(-0.5, counts.shape[1] - 0.5), ylim=(counts.shape[0] - 0.5, -0.5))
    ax.spines[:].set_visible(False)


def _legend_columns(ax: Axes, labels: list[str]) -> int:
    """As many as fit, at about 0.6 of the font's size for a letter, and 4 letters for a key."""
    room = ax.bbox.width * 72 / ax.figure.dpi / (0.6 * matplotlib.rcParams["font.size"])
    if isinstance(ax.yaxis.get_major_locator(), FixedLocator):  # names push the axes to the right
        lines = [line for name in ax.get_yticklabels() for line in name.get_text().splitlines()]
        room -= max([0, *(cell_len(line) - 4 for line in lines)])
    for n_columns in (3, 2):
        columns = np.array_split([cell_len(label) for label in labels], n_columns)
        if sum(column.max() + 4 for column in columns if len(column)) <= room + 2:
            return n_columns
    return 1


def _add_legend(ax: Axes) -> int:
    """Above the plot, where it can cover nothing. Returns how many lines it takes."""
    handles = [artist for artist in ax.get_children() if getattr(artist, _LABEL, None)]
    if not handles:
        return 0
    labels = [getattr(handle, _LABEL) for handle in handles]
    n_columns = _legend_columns(ax, labels)
    placeholders = ["x" for _ in labels]  # since a label with a leading _ would hide its entry
    legend = ax.legend(
        handles,
        placeholders,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=n_columns,
        frameon=False,
        handlelength=1.2,
        handletextpad=0.5,
        labelspacing=0.3,
        borderaxespad=0.1,
        columnspacing=1.2,
    )
    for key in legend.legend_handles:  # a key is read alone, so it is never faint or huge
        if isinstance(key, PathCollection):
            key.set(alpha=1, sizes=np.clip(key.get_sizes()[:1], 30, 110))
    for text, label in zip(legend.get_texts(), labels):
        text.set(text=label, **_literal())
    return math.ceil(len(handles) / n_columns)


def finish(ax: Axes, title: str, *, x_name: str, y_name: str, note: str = "") -> Axes:
    """Add the names of the axes, the legend and the title."""
    ax.set_xlabel(f"{x_name}\n({note})" if note else x_name, **_literal())
    ax.set_ylabel(y_name, **_literal())
    legend_lines = _add_legend(ax)
    pad = 8 + 1.4 * legend_lines * matplotlib.rcParams["font.size"]
    ax.set_title(title, loc="left", pad=pad, **_literal())
    return ax
