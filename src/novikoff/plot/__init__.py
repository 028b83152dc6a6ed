"""Figures, on Matplotlib. Each function takes `ax=` and returns the Axes."""

from novikoff.core.extras import require_extra

require_extra("plot")

from novikoff.plot.animation import animate  # noqa: E402
from novikoff.plot.hulls import conflict  # noqa: E402
from novikoff.plot.intervals import estimates  # noqa: E402
from novikoff.plot.proof import convergence  # noqa: E402
from novikoff.plot.separator import boundary  # noqa: E402
from novikoff.plot.weight_space import solution_region  # noqa: E402

__all__ = ["animate", "boundary", "conflict", "convergence", "estimates", "solution_region"]
