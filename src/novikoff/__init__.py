"""The perceptron family, with answers that end in a proof."""

import lazy_loader

from novikoff import migrations
from novikoff.core import forks  # noqa: F401 (it must be there to see a fork)

__version__ = "0.1.0"

# The stub lists the public names, which are loaded on first use: scikit-learn alone takes longer
# to import than `check` takes to run.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__.remove("plot")  # which needs an extra

migrations.answer_to_old_paths()
