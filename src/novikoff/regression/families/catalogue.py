"""The families, by name."""

from novikoff import checker
from novikoff.core.words import listing, quoted
from novikoff.regression.families.binomial import CLASSES_OF_SHARES, Binomial
from novikoff.regression.families.family import Family
from novikoff.regression.families.multinomial import Multinomial
from novikoff.regression.families.poisson import Poisson

FAMILIES: dict[str, Family] = {f.name: f for f in (Binomial(), Poisson(), Multinomial())}


def family_named(name: object) -> Family:
    if not isinstance(name, str) or name.lower() not in FAMILIES:
        known = listing(map(quoted, FAMILIES))
        raise ValueError(f"There is no family {quoted(name)}; choose from {known}.")
    return FAMILIES[name.lower()]


def family_of(proof: checker.Proof) -> Family:
    """The one that codes a response as this certificate has it."""
    if isinstance(proof.claims[0], checker.PoissonSeparation):
        return Poisson()
    if isinstance(proof.claims[0], checker.MultinomialSeparation):
        return Multinomial()
    return Binomial(takes_any_labels=tuple(proof.classes) != CLASSES_OF_SHARES)
