"""The parts of a self-contained page, and its rendering."""

import io
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
from markupsafe import Markup
from matplotlib.figure import Figure

from novikoff._base.atomic import atomic_write
from novikoff._base.words import inert

_LOOK: Any = {"svg.fonttype": "none", "font.size": 11, "svg.hashsalt": "novikoff"}


@dataclass
class Section:
    title: str = ""
    picture: Markup | None = None
    paragraphs: list[str] = field(default_factory=list)
    table: list[list[Any]] = field(default_factory=list)  # the heading first
    left: int = 1  # how many of its columns are text


def picture(draw: Callable[[Any], Any], height: float = 4.4) -> Markup:
    """Inline SVG whose ink follows the page's colour, and whose text the browser sets."""
    out = io.StringIO()
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser has its own fonts
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_LOOK)
        figure = Figure((5.8, height), layout="constrained")
        ax = draw(figure.subplots())
        figure.savefig(out, format="svg", transparent=True)
    svg = out.getvalue()
    svg = re.sub(
        r"<metadata>.*?</metadata>", "", svg[svg.index("<svg") :], count=1, flags=re.DOTALL
    )
    box = re.search(r'viewBox="[^"]*"', svg)
    lead = Markup('<svg role="img" aria-label="{}" ').format(ax.get_title("left"))
    svg = f"{lead}{box and box[0]}{svg[svg.index('>') :]}"
    return Markup(re.sub(r'( style="[^"<]*stroke: )#000000', r"\1currentColor", svg))


def write_page(
    path: Path, verdict: str, sections: list[Section], reading: list[str], commands: list[str],
    template: str = "page.html", **more: Any,
) -> None:  # fmt: skip
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("novikoff.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: inert(value) if type(value) is str else value,
        trim_blocks=True,
    )
    html = environment.get_template(template).render(
        verdict=verdict, sections=sections, reading=reading, commands=commands, **more
    )
    with atomic_write(path) as file:
        file.write(html.encode())
