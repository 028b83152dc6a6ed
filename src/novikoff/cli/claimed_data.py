"""The data that a certificate is about, read as it says, and then as the data is stored."""

import copy
from contextlib import suppress
from dataclasses import replace

from novikoff.checker import Proof
from novikoff.cli import loading
from novikoff.cli.loading import Loaded
from novikoff.cli.options import ScaleFlags
from novikoff.core.schema import OtherData, Schema
from novikoff.reading.files import DataFile
from novikoff.reading.formats.options import ReadOptions
from novikoff.regression.families.catalogue import family_of
from novikoff.regression.files import Asked
from novikoff.regression.model import Regression
from novikoff.verifying import stored_values
from novikoff.verifying.verify import is_regression, regression_source


class ClaimedData:
    """`given` has the user's own options. The file is opened once, since it may be a pipe."""

    def __init__(
        self,
        data: str,
        given: ReadOptions,
        scale: ScaleFlags,
        formula: str | None,
        weights: str | None,
        proof: Proof,
        schema: Schema,
    ) -> None:
        if is_regression(proof) and scale != ScaleFlags():
            raise ValueError("A certificate of separation needs all the rows in memory.")
        if is_regression(proof) and schema.from_formula and not formula:
            raise ValueError(
                "The certificate was made with a formula; give it again with --formula."
            )
        if not is_regression(proof) and (formula or weights):
            raise ValueError(
                "This certificate is not about separation; drop --formula and --weights."
            )
        if is_regression(proof):  # which leaves out incomplete rows, wherever it was made
            schema = replace(schema, read={"missing": "drop", **schema.read})
        self.data, self.given, self.scale = data, given, scale
        self.proof, self.schema = proof, schema
        self.asked = Asked(formula, weights, proof.intercept, family_of(proof))
        self.options = given.with_defaults(schema.read, schema.rules)
        self.plan = loading.plan_for(scale)
        streams = not is_regression(proof) and self.plan.streams(data, self.options)
        self.file = None if streams else DataFile(data, self.options)

    def _file_with(self, options: ReadOptions) -> DataFile:
        assert self.file is not None
        file = copy.copy(self.file)
        file.options = options
        return file

    def _rows(self, options: ReadOptions, like: Schema, numbers: str = "auto") -> Loaded:
        if self.file is None:
            return loading.load(self.data, options, self.scale, numbers, like, plan=self.plan)
        return loading.load_table(self._file_with(options), numbers, like)[1]

    def _model(self, options: ReadOptions, like: Schema) -> tuple[Regression, Loaded]:
        model, _, loaded = loading.load_regression(self._file_with(options), self.asked, like=like)
        return model, loaded

    def load(self) -> Loaded:
        """By the rules of the certificate's version."""
        if not is_regression(self.proof):
            return self._rows(self.options, self.schema)
        model, loaded = self._model(self.options, self.schema)
        source = regression_source(model, self.proof, self.schema)
        source.reading = replace(source.reading, n_missing=model.n_missing + model.n_empty)
        return replace(loaded, source=source)

    def _hold(self, options: ReadOptions, like: Schema) -> bool:
        if is_regression(self.proof):
            return stored_values.hold_to_model(self.proof, self._model(options, like)[0])
        stored = self._rows(options, like, stored_values.numbers_of(self.proof))
        return stored_values.hold_to_rows(self.proof, stored.source)

    def _lost_columns(self, loaded: Loaded) -> list[str]:
        """Those in folders' names, which earlier versions never saw. They can undo a conflict."""
        reading, is_chosen = loaded.source.reading, self.given.features or self.given.ignore
        if reading.parts is None or is_chosen or not self.proof.named_rows:
            return []
        return [name for name in reading.parts.columns if name in reading.unused_columns]

    def hold_to_stored_values(self, loaded: Loaded) -> bool:
        """Returns whether the claims had to be decided again. `loaded` is what `load` gave."""
        like = stored_values.as_stored(self.schema)
        if self.asked.formula:
            like = stored_values.as_stored(replace(self.schema, from_formula=True))
        options = self.given.with_defaults(like.read, like.rules)
        if not (lost := self._lost_columns(loaded)):
            with suppress(OtherData):  # as for years, which were dates
                return self._hold(options, like)
        columns = loaded.source.schema.columns or ()
        afresh = replace(
            options,
            target=loaded.source.reading.target,
            features=(*(column.name for column in columns), *lost),
            categorical=tuple(column.name for column in columns if column.kind == "category"),
            text=tuple(column.name for column in columns if column.kind == "text"),
        )
        return self._hold(afresh, replace(like, columns=None))
