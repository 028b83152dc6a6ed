"""The choices of reading, from a command's flags or from a stored certificate or model."""

from dataclasses import dataclass, replace
from decimal import Decimal

from novikoff.checker import label_key, missing_markers
from novikoff.core.notes import Guesses
from novikoff.core.schema import TEXT_CHOICES, Choice
from novikoff.migrations import PRESENT_RULES, Rules


@dataclass(frozen=True)
class ReadOptions:
    target: str | None = None
    features: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    text: tuple[str, ...] = ()  # the columns to code as n-grams
    labels: str | None = None  # another file, which holds the target
    missing: str | None = None  # "impute", "drop" or "error"; None imputes if the coding does
    separator: str | None = None
    quote: str | None = None  # "none", or a character
    decimal: str | None = None
    header: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    date_order: str | None = None
    na_values: tuple[str, ...] | None = None  # None for the usual markers
    case_sensitive: bool = False
    rules: Rules = PRESENT_RULES  # of coding: a stored file keeps those of its version
    expected: tuple[str, ...] = ()  # names that help to find the header, besides the target's
    keep_text: bool = False  # leave a text file's numbers as they are spelled
    keep_empty_rows: bool = False
    finds_text: bool = False  # whether sentences are coded as n-grams though `text` omits them
    rounds_text: bool = False  # whether much text may be coded in float32, as no proof may
    text_in_blocks: bool = False  # whether n-grams may be counted by blocks, as no proof's may
    first_index: int | None = None  # what a LIBSVM file calls a model's first column
    fitted: Guesses | None = None  # about the file of the model that is to predict this one
    list_of: str | None = None  # the file is this one column of text, and nothing is guessed

    @property
    def markers(self) -> list[str]:
        """The cells of a text file that stand for a missing value."""
        return missing_markers(self.rules.version, self.na_values)

    @property
    def numeric_markers(self) -> list[float]:
        """Those of the given markers that are numbers, such as -999, however a cell spells them."""
        keys = map(label_key, self.na_values or ())
        return [float(key) for key in keys if isinstance(key, Decimal)]

    def choices(self) -> dict[str, Choice]:
        """Those that were made about the file itself, as a certificate or a model stores them."""
        made: dict[str, Choice] = {}
        for name in TEXT_CHOICES:
            if value := getattr(self, name):
                made[name] = value
        if self.missing == "impute":  # which a model's columns say, by their fills
            del made["missing"]
        if self.na_values is not None:
            made["na_values"] = list(self.na_values)
        if self.case_sensitive:
            made["case_sensitive"] = True
        return made

    def with_defaults(self, stored: dict[str, Choice], rules: Rules) -> "ReadOptions":
        """These options, and the stored choices wherever they are silent."""
        options = replace(self, rules=rules)
        for name, value in stored.items():
            if name not in self.choices():
                given = tuple(value) if isinstance(value, list) else value
                options = replace(options, **{name: given})  # type: ignore[arg-type]
        return options
