"""The families, by name."""

from novikoff import checker
from novikoff.core.words import listing, quoted
from novikoff.regression.families.binomial import Binomial
from novikoff.regression.families.conditional import Conditional
from novikoff.regression.families.cox import Cox
from novikoff.regression.families.family import Family
from novikoff.regression.families.multinomial import Multinomial
from novikoff.regression.families.ordinal import Ordinal
from novikoff.regression.families.poisson import Poisson

FAMILIES: dict[str, Family] = {
    f.name: f for f in (Binomial(), Poisson(), Multinomial(), Conditional(), Ordinal(), Cox())
}


def family_named(name: object) -> Family:
    if not isinstance(name, str) or name.lower() not in FAMILIES:
        known = listing(map(quoted, FAMILIES))
        raise ValueError(f"There is no family {quoted(name)}; choose from {known}.")
    return FAMILIES[name.lower()]


def family_of(proof: checker.Proof) -> Family:
    """The one that codes a response as this certificate has it.

    If it names none, as in earlier versions, that is the first with its kind of claim.
    """
    claim, named = proof.claims[0], proof.data.get("family")
    is_regression = isinstance(claim, checker.REGRESSIONS)
    kind = type(claim) if is_regression else checker.Separation  # others are about labels too
    for family in FAMILIES.values():
        if checker.CLAIMS[family.claim_kind] is kind and named in (None, family.name):
            return family.as_certified(tuple(proof.classes))
    raise checker.InvalidCertificate(
        f"The certificate does not hold: no family {quoted(named)} makes its kind of claim."
    )
