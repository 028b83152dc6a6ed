"""What chance has to say about a verdict of separable."""

from novikoff._base.words import count
from novikoff.diagnosis.chance import LIKELY, NEGLIGIBLE, Chance

POSSIBLE = 0.1


def is_worth_a_note(chance: Chance) -> bool:
    return chance.value >= POSSIBLE or chance.is_untested


def chance_sentence(chance: Chance) -> str:
    """Begins in lower case, to follow "Note:"."""
    if chance.is_untested:
        return (
            "one class has so few rows, for so many columns, that random labels at this balance "
            "might separate too; shuffling them, as a control, was beyond the budget."
        )
    if chance.is_from_control:
        cause = "with one class so rare"
        evidence = f"{chance.n_separable} of {count(chance.n_shuffles, 'shuffle')} did"
    else:
        cause = "with so few rows for so many columns"
        evidence = f"{chance.value:.0%} of the time, by Cover's theorem"
    if chance.value >= LIKELY:
        return (
            f"{cause}, random labels would probably separate too ({evidence}), so this says little."
        )
    return f"{cause}, random labels could separate too ({evidence}), so this is weak evidence."


def control_sentence(chance: Chance) -> str:
    """For a verdict that needs no note."""
    if chance.n_shuffles:
        return (
            f"As a control the labels were shuffled, and {chance.n_separable} of "
            f"{count(chance.n_shuffles, 'shuffle')} separated."
        )
    if chance.cover >= NEGLIGIBLE:
        return f"Random labels would separate {chance.cover:.0%} of the time, by Cover's theorem."
    return "Shuffled labels would almost never separate, by Cover's theorem."
