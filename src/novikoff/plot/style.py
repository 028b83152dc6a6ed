"""Colours, markers and text. Users' words are never parsed as mathematics."""

from functools import cache
from typing import Any

import matplotlib
from matplotlib import font_manager

from novikoff._base.words import inert

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, PURPLE = "#1683c4", "#dd7a00", "#009e73", "#cc79a7"
COLOURS = [BLUE, ORANGE, GREEN, PURPLE, "#56b4e9", "#d55e00", "#c9b900", "#888888"]
MARKERS = ["o", "^", "s", "D", "v", "P", "X", "*", "<", ">"]
GREY = "#888888"
_WIDE_FONTS = (
    "Noto Sans CJK SC", "Noto Sans CJK JP", "Source Han Sans SC", "PingFang SC", "Microsoft YaHei",
    "WenQuanYi Zen Hei", "Arial Unicode MS",
)  # fmt: skip


@cache
def _fallback_fonts() -> list[str]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return [name for name in _WIDE_FONTS if name in installed][:1]


def ink() -> Any:
    return matplotlib.rcParams["text.color"]


def literal() -> dict[str, Any]:
    families = [*matplotlib.rcParams["font.family"], *_fallback_fonts()]
    return {"parse_math": False, "usetex": False, "fontfamily": families}


def short(text: object, most: int = 28) -> str:
    words = inert(str(text)).replace("\n", " ")
    return words if len(words) <= most else words[: most - 1] + "…"


def new_axes(ax: Any) -> Any:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def finish(ax: Any, title: str, x: str, y: str, note: str = "") -> Any:
    """Labels, and a legend above the plot, where it can cover nothing."""
    ax.set_xlabel(x + (f"\n({note})" if note else ""), **literal())
    ax.set_ylabel(y, **literal())
    handles = [a for a in ax.get_children() if getattr(a, "novikoff_label", None)]
    labels = [handle.novikoff_label for handle in handles]
    columns = 3 if max(map(len, labels), default=0) <= 14 else 2
    if handles:
        legend = ax.legend(
            handles, ["x"] * len(handles), loc="lower left", bbox_to_anchor=(0, 1), ncols=columns,
            frameon=False, fontsize="small", borderaxespad=0.1, columnspacing=1.2,
        )  # fmt: skip
        for text, label in zip(legend.get_texts(), labels):
            text.set(text=label, **literal())  # set late, since a leading _ would hide an entry
    lines = -(-len(handles) // columns)
    pad = 8 + 1.35 * lines * matplotlib.rcParams["font.size"]
    ax.set_title(title, loc="left", pad=pad, **literal())
    return ax


def named(artist: Any, gid: str, label: str | None = None) -> Any:
    """`gid` finds the artist again, and `label` puts it in the legend."""
    artist.set_gid(gid)
    artist.novikoff_label = label
    return artist
