"""Lines and polygons on the page."""

import numpy as np
from matplotlib.axes import Axes
from scipy.spatial import ConvexHull, QhullError

from novikoff.core.types import Array


def fix_view(ax: Axes) -> Array:
    """Fix the view around what is drawn so far. Returns its corners, from the lower left."""
    ax.margins(0.08)
    ax.autoscale_view()
    left, right = ax.set_xlim(ax.get_xlim())
    low, high = ax.set_ylim(ax.get_ylim())
    return np.array([[left, low], [right, low], [right, high], [left, high]])


def clipped(polygon: Array, normal: Array, level: float) -> Array:
    """The part of a convex polygon where normal·p ≥ level."""
    heights = polygon @ normal - level
    kept = []
    for k in range(len(polygon)):
        following = (k + 1) % len(polygon)
        p, q = polygon[k], polygon[following]
        at_p, at_q = heights[k], heights[following]
        if at_p >= 0:
            kept.append(p)
        if at_p < 0 < at_q or at_q < 0 < at_p:  # the edge crosses the line
            kept.append(p + (q - p) * (at_p / (at_p - at_q)))
    return np.array(kept).reshape(-1, 2)


def chord(box: Array, normal: Array, level: float) -> Array:
    """Two points of the line normal·p = level that span the box; none if there is no line."""
    if not normal.any():
        return np.empty((0, 2))
    width, height = np.ptp(box, axis=0)
    steep = abs(normal[0]) * width > abs(normal[1]) * height
    # The line spans the box along one axis, and its other coordinate is solved for.
    spanned, solved = (1, 0) if steep else (0, 1)
    ends = np.empty((2, 2))
    ends[:, spanned] = box[:, spanned].min(), box[:, spanned].max()
    ends[:, solved] = (level - normal[spanned] * ends[:, spanned]) / normal[solved]
    return ends


def outline(points: Array) -> Array:
    """The corners of the convex hull, in order."""
    corners: Array
    try:
        corners = ConvexHull(points).vertices
    except QhullError:  # they lie on one line
        corners = np.lexsort(points.T)[[0, -1]]
    return points[corners]
