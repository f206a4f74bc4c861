"""Which rows of a table are tested."""

from dataclasses import dataclass

from orepan.data.dataset import Dataset
from orepan.errors import OrepanError
from orepan.evaluation import splitters
from orepan.evaluation.splitters import Splitter

USUAL_FOLDS = 10
ROWS_FOR_ONE_REPEAT = 20_000
_FEWEST_ROWS = 6


@dataclass(frozen=True)
class Resampling:
    """`hold_out` is a share."""

    folds: int = USUAL_FOLDS
    repeats: int | None = None
    hold_out: float | None = None
    seed: int = 0

    def splitter(self, data: Dataset, time_was_named: bool) -> Splitter:
        usual = 10 if len(data) <= ROWS_FOR_ONE_REPEAT or self.hold_out else 1
        repeats = usual if self.repeats is None else self.repeats
        share = 0.5 if self.hold_out is None else self.hold_out
        if not (2 <= self.folds <= 10_000 and 1 <= repeats <= 1_000 and 0 < share < 1):
            raise OrepanError(
                "there must be 2 to 10,000 folds and 1 to 1,000 repeats, and a hold-out is a share under 1."
            )
        if len(data) < _FEWEST_ROWS:
            raise OrepanError(f"it has too few rows to compare on. That needs {_FEWEST_ROWS}.")
        if data.time is not None:
            return self._in_time(data, time_was_named)
        if self.hold_out:
            return splitters.hold_out(data, self.hold_out, self.seed, repeats)
        return splitters.stratified_folds(data, self.folds, self.seed, repeats)

    def _in_time(self, data: Dataset, named: bool) -> Splitter:
        if named and (self.hold_out or (self.repeats or 1) > 1):
            raise OrepanError("--time has one order of the rows, so it goes without --repeats and --hold-out.")
        if self.hold_out:
            return splitters.one_part(data, max(2, round(1 / self.hold_out)), self.seed)
        if not named and self.folds == USUAL_FOLDS:
            return splitters.default_splitter(data, self.seed)
        return splitters.later_periods(data, self.folds + 1, self.folds, self.seed)
