"""The multinomial logit: x·(w_y − w_k) ≥ 0 for each other class k. The first class's w is zero."""

import numpy as np

from novikoff.core.errors import Refusal
from novikoff.core.rows.block import cell_count, dense
from novikoff.core.rows.constraints import Constraints
from novikoff.core.rows.kesler import kesler_rows
from novikoff.core.rows.source import MemorySource
from novikoff.core.types import Array
from novikoff.core.words import listing
from novikoff.regression.families.claims import RivalWitness
from novikoff.regression.families.family import (
    Cone,
    Family,
    Labels,
    Outcomes,
    Tallies,
    one_each,
    other_family,
)
from novikoff.regression.model import MOST_COLUMNS, Regression, check_width
from novikoff.separable.prove.certificate import Claim
from novikoff.separable.prove.peeling import Peeled

MOST_CELLS, MOST_DENSE_CELLS = 2**27, 2**22


def _check_size(model: Regression, n_classes: int) -> None:
    if model.has_absorbed:
        raise ValueError("A multinomial model cannot absorb factors; write them as C(name).")
    check_width({name: len(t.columns) for name, t in model.terms.items()}, factors_allowed=False)
    X, target = model.table.X, model.response_name
    n_coefficients = (n_classes - 1) * (X.shape[1] + 1)
    n_cells = 2 * (n_classes - 1) * (cell_count(X) + X.shape[0])
    if n_coefficients > MOST_COLUMNS or n_cells > MOST_CELLS:
        raise ValueError(
            f"With the {n_classes:,} classes of {target!r} the model has {n_coefficients:,} "
            f"coefficients and {n_cells:,} cells, and the limits are {MOST_COLUMNS:,} and "
            f"{MOST_CELLS:,}; merge some classes, or use fewer terms."
        )


def classes_apart(model: Regression, cone: Cone, separated: Array) -> list[str]:
    """Those that tie with no other class on any row."""
    assert cone.rivals is not None
    tied = np.union1d(model.table.codes[cone.rows[~separated]], cone.rivals[~separated])
    return [name for k, name in enumerate(model.table.schema.class_names) if k not in tied]


class Multinomial(Family):
    name = "multinomial"
    claim_kind = "multinomial-separation"
    fit_name = "multinomial"
    row_fate = "have a rival class ruled out"
    complete_fate = "can be predicted perfectly"
    scale_name = "log odds against the first class"
    ratio_name = "odds ratio"
    loses_whole_rows = False

    def outcomes(self, response: Labels | Tallies, is_weighted: bool) -> Outcomes:
        if isinstance(response, Tallies):
            occurs = np.flatnonzero(response.counts.any(axis=0))
            counts = response.counts[:, occurs]
            rows, codes = np.nonzero(counts)
            names = tuple(response.names[k] for k in occurs)
            found = Outcomes(rows, codes.astype(np.int32), names, counts[rows, codes])
        elif response.numbers is not None and (response.numbers % 1).any():
            problem = f"The response is not classes, since it holds {response.listed()}"
            is_shares = response.are_shares
            raise other_family(
                problem, {"binomial": "shares"} if is_shares else {"poisson": "amounts"}
            )
        else:
            found = one_each(response.codes, response.classes)
        if len(found.classes) == 1:
            raise Refusal("The response has only one class; give rows of at least two.")
        return found

    def cone(self, model: Regression, source: MemorySource) -> Cone:
        from scipy import sparse

        table, n_classes = model.table, len(source.schema.classes)
        _check_size(model, n_classes)
        rows, rivals = np.nonzero(table.codes[:, None] != np.arange(n_classes))
        X = sparse.csr_array(table.X)[rows]
        Z = kesler_rows(X, table.codes[rows], rivals, n_classes, model.intercept)
        Z = Z[:, X.shape[1] + 1 :]  # without the first class's block
        decimals = np.tile(np.append(source.decimals, np.int8(0)), n_classes - 1)
        is_small = Z.shape[0] * Z.shape[1] <= MOST_DENSE_CELLS
        constraints = Constraints.on_rows(dense(Z) if is_small else Z, decimals=decimals)
        blocks = source.schema.class_names[1:]
        return Cone(rows, None, blocks, rivals, constraints)

    def claim(self, cone: Cone, peeled: Peeled) -> Claim:
        assert cone.rivals is not None
        return Claim(RivalWitness(peeled, cone.rows, cone.rivals, len(cone.blocks) + 1))

    def response_sentence(self, model: Regression, cone: Cone) -> str:
        first = model.table.schema.class_names[0]
        return f"Each class is set against {model.response_name} = {first}."

    def splits(self, model: Regression, cone: Cone, separated: Array) -> list[str]:
        names = classes_apart(model, cone, separated)
        verb = "splits" if len(names) == 1 else "each split"
        return [f"{listing(names, 6)} {verb} off from the other classes"] if names else []

    def lacks(self, model: Regression, cone: Cone, separated: Array, rows: Array) -> str | None:
        assert cone.rivals is not None
        names, codes = model.table.schema.class_names, model.table.codes
        in_play = {
            *codes[rows].tolist(),
            *cone.rivals[np.isin(cone.rows, rows) & ~separated].tolist(),
        }
        lacking = [name for k, name in enumerate(names) if k not in in_play]
        if len(lacking) == len(names) - 1 > 1:
            return f"only {names[codes[rows[0]]]}"
        return f"no {' or '.join(lacking[:6])}" if lacking else None
