"""Labels beside points, placed where they cover nothing."""

from itertools import product

from matplotlib.axes import Axes
from matplotlib.text import Annotation
from matplotlib.transforms import Bbox

from novikoff.core.types import Array
from novikoff.plot import style

# Lengths are in printer's points. Each list is in the order of preference.
_DISTANCES = (6, 12, 20)
_DIRECTIONS = ((1, 1), (-1, 1), (1, -1), (-1, -1), (1.5, 0), (-1.5, 0), (0, 1.5), (0, -1.5))
_MARK_RADIUS = 5


def _alignment(offset: float, if_positive: str, if_negative: str) -> str:
    """The edge of a label that faces its point."""
    if offset == 0:
        return "center"
    return if_positive if offset > 0 else if_negative


def _annotate(ax: Axes, label: str, point: Array, dx: float, dy: float) -> Annotation:
    return ax.annotate(
        label,
        xy=(point[0], point[1]),
        xytext=(dx, dy),
        textcoords="offset points",
        ha=_alignment(dx, "left", "right"),
        va=_alignment(dy, "bottom", "top"),
    )


def label_points(ax: Axes, points: Array, labels: list[str]) -> None:
    """Put each label where it covers no edge of a patch, point or label; else leave it out."""
    style.figure_of(ax).draw_without_rendering()  # which settles the layout
    radius = _MARK_RADIUS * (ax.figure.dpi / 72)  # in pixels, as the boxes are
    taken = [Bbox([centre - radius, centre + radius]) for centre in ax.transData.transform(points)]
    edges = [patch.get_transform().transform_path(patch.get_path()) for patch in ax.patches]

    def is_clear(box: Bbox) -> bool:
        crosses_edge = any(edge.intersects_bbox(box, filled=False) for edge in edges)
        inside = all(ax.bbox.contains(x, y) for x, y in box.corners())
        return inside and not crosses_edge and box.count_overlaps(taken) == 0

    for point, label in zip(points, labels):
        for distance, (x, y) in product(_DISTANCES, _DIRECTIONS):
            text = _annotate(ax, label, point, dx=x * distance, dy=y * distance)
            box = text.get_window_extent()
            if is_clear(box):
                taken.append(box)
                break
            text.remove()
