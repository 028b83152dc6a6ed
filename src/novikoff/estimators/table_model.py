"""The names under which earlier releases pickled a model from `novikoff fit`."""

from novikoff.models.table_model import TableModel
from novikoff.solvers.standardising import Scaler

__all__ = ["Scaler", "TableModel"]
