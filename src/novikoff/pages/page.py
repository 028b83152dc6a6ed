"""The parts of a self-contained page, and its rendering."""

import io
import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import jinja2
import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from novikoff.core.atomic import atomic_write
from novikoff.core.words import inert
from novikoff.pages.table import TABLE_WIDTHS, PageTable

PICTURE_WIDTH = 4.6  # inches; any wider, and a phone would shrink the words too far


@dataclass
class Section:
    title: str = ""
    picture: Markup | None = None
    paragraphs: list[str] = field(default_factory=list)
    table: PageTable | None = None
    is_minor: bool = False  # whether it belongs to the section before it
    link: str = ""  # at the top of a long page, if the title is too long for one


@dataclass
class Page:
    headline: str
    meaning: str  # the headline's terms, for a reader who is new to them
    sections: list[Section]
    proof_scope: str | None  # how much of the page `verify` proves; None if it claims nothing
    lead: list[str] = field(default_factory=list)  # what follows the headline at once
    warnings: list[str] = field(default_factory=list)
    stepper: Mapping[str, object] | None = None  # for a slider that steps through a trace

    @property
    def is_long(self) -> bool:
        """Whether it has more than about two screens."""
        n_pictures = sum(bool(section.picture) for section in self.sections) + bool(self.stepper)
        n_rows = sum(len(section.table.rows) for section in self.sections if section.table)
        return n_pictures > 1 or n_rows > 10


@dataclass(frozen=True)
class Origin:
    """How a page came about."""

    command: str
    reading: list[str]
    warnings: list[str]  # about the file
    proof_commands: list[str]
    has_certificate: bool  # whether one was written with the page


def picture(draw: Callable[[Axes], Axes], height: float = 4.3) -> Markup:
    """Inline SVG whose ink follows the page's colour, and whose text the browser sets."""
    out = io.StringIO()
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser has its own fonts
        matplotlib.rcdefaults()
        matplotlib.rcParams["svg.fonttype"] = "none"
        matplotlib.rcParams["svg.hashsalt"] = "novikoff"  # or its ids would differ on each run
        matplotlib.rcParams["font.size"] = 11
        matplotlib.rcParams["axes.formatter.useoffset"] = False  # a year is a year
        matplotlib.rcParams["axes.formatter.limits"] = (-7, 11)  # a factor would overprint the key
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


def _breakable(name: str) -> Markup:
    """A long name may wrap after an underscore or an equals sign."""
    return Markup("<wbr>").join(re.split("(?<=[_=])", inert(name)))


def _whole_flags(text: str) -> Markup:
    """A line may not break after the dashes of a flag."""
    parts = re.split(r"(?<!\S)(--[a-z][a-z-]{,20})", inert(text))
    return Markup().join(
        Markup('<span class="flag">{}</span>').format(part) if k % 2 else part
        for k, part in enumerate(parts)
    )


def _inert_if_text(value: object) -> object:
    return inert(value) if type(value) is str else value  # Markup, a subclass, stays as it is


def write_page(path: Path, page: Page, origin: Origin) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("novikoff.pages"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_inert_if_text,
        trim_blocks=True,
    )
    environment.filters.update(breakable=_breakable, whole_flags=_whole_flags)
    template = environment.get_template("page.html" if page.stepper is None else "trace.html")
    html = template.render(page=page, origin=origin, table_widths=TABLE_WIDTHS)
    with atomic_write(path) as file:
        file.write(html.encode())
