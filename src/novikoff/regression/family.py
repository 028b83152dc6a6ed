"""What a family's likelihood asks of a direction in which the fit could run off."""

from dataclasses import dataclass, field
from typing import Protocol

from novikoff._base.types import Array
from novikoff.proofs.certificate import Claim
from novikoff.proofs.peeling import Peeled
from novikoff.regression.model import Regression
from novikoff.regression.outcomes import Labels, Outcomes, Tallies
from novikoff.rows.constraints import Constraints
from novikoff.rows.source import MemorySource


@dataclass(frozen=True)
class Cone:
    """A weight vector has a block for each set of coefficients: the columns, then the intercept."""

    constraints: Constraints
    rows: Array  # for each constraint, its row of the table
    sides: Array | None  # by row, as in `Grouped`, if each has one constraint, in its own place
    blocks: list[str] = field(default_factory=lambda: [""])
    rivals: Array | None = None  # for each constraint, the class that it is against


class Family(Protocol):
    @property
    def name(self) -> str: ...

    def outcomes(self, response: Labels | Tallies, is_weighted: bool) -> Outcomes:
        """Refuses a response that is not of this family."""

    def cone(self, model: Regression, source: MemorySource) -> Cone: ...

    def claim(self, cone: Cone, peeled: Peeled) -> Claim: ...
