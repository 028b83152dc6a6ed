"""The parts of a self-contained page, and its rendering."""

import io
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import jinja2
import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from novikoff._base.atomic import atomic_write
from novikoff._base.words import inert

PICTURE_WIDTH = 5.8  # inches


@dataclass
class Section:
    title: str = ""
    picture: Markup | None = None
    paragraphs: list[str] = field(default_factory=list)
    table: Sequence[Sequence[object]] = ()  # the heading first
    left: int = 1  # how many of its columns are text


def picture(draw: Callable[[Axes], Axes], height: float = 4.4) -> Markup:
    """Inline SVG whose ink follows the page's colour, and whose text the browser sets."""
    out = io.StringIO()
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser has its own fonts
        matplotlib.rcdefaults()
        matplotlib.rcParams["svg.fonttype"] = "none"
        matplotlib.rcParams["svg.hashsalt"] = "novikoff"  # or its ids would differ on each run
        matplotlib.rcParams["font.size"] = 11
        figure = Figure((PICTURE_WIDTH, height), layout="constrained")
        ax = draw(figure.subplots())
        figure.savefig(out, format="svg", transparent=True)
    return _inline(out.getvalue(), label=ax.get_title("left"))


def _inline(document: str, label: str) -> Markup:
    """An SVG file as an element that scales with the page."""
    svg = document[document.index("<svg") :]
    svg = re.sub(r"<metadata>.*?</metadata>", "", svg, count=1, flags=re.DOTALL)
    old_tag, _, content = svg.partition(">")
    (view_box,) = re.findall(r'viewBox="[^"]*"', old_tag)
    content = re.sub(r'( style="[^"<]*stroke: )#000000', r"\1currentColor", content)
    tag = Markup('<svg role="img" aria-label="{}" {}>').format(label, Markup(view_box))
    return tag + Markup(content)


def _inert_if_text(value: object) -> object:
    return inert(value) if type(value) is str else value  # Markup, a subclass, stays as it is


def write_page(
    path: Path,
    verdict: str,
    sections: list[Section],
    *,
    reading: list[str],
    commands: list[str],
    stepper: Mapping[str, object] | None = None,
) -> None:
    """`reading` tells how the file was read, and `commands` verify the proof.

    With a `stepper`, the page opens with a slider that steps through a trace.
    """
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("novikoff.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_inert_if_text,
        trim_blocks=True,
    )
    template = environment.get_template("page.html" if stepper is None else "trace.html")
    html = template.render(
        verdict=verdict, sections=sections, reading=reading, commands=commands, stepper=stepper
    )
    with atomic_write(path) as file:
        file.write(html.encode())
