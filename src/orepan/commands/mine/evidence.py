"""What a model said of each held-out row, and which rows are in each segment: enough to weigh a decision later."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from orepan.data.dataset import Dataset
from orepan.data.decision import Decision
from orepan.data.sections import Segment, SegmentsSection
from orepan.errors import OrepanError
from orepan.evaluation.ranking import Cutoff, cutoff_of
from orepan.evaluation.validation import Predictions


@dataclass(frozen=True, eq=False)
class HeldOut:
    rows: np.ndarray  # their places in the table
    actual: np.ndarray
    probabilities: np.ndarray


@dataclass(frozen=True, eq=False)
class Outcome:
    """Of one cut-off, in held-out rows."""

    rates: Cutoff
    found: int
    false_alarms: int
    missed: int
    rightly_left: int
    cost: float  # of all these rows, in false alarms
    cost_of_flagging_none: float
    cost_of_flagging_all: float
    flagged: np.ndarray  # their places in the table, the likeliest first
    probability: np.ndarray  # of each of those


def cost_at(cutoff: float) -> float:
    """The cost of a miss for which this cut-off is the best. A model keeps its cut-off in this form."""
    if not 0 < cutoff < 1:
        raise OrepanError("The cut-off must lie between 0 and 100%.")
    return float(f"{(1 - cutoff) / cutoff:.10g}")


def cutoff_at(miss_cost: float) -> float:
    return 1 / (1 + miss_cost)


@dataclass(frozen=True, eq=False)
class Evidence:
    classes: list[str]
    positive: str | None
    miss_cost: float
    held_out: dict[str, HeldOut]  # by the role of the model's file; empty without probabilities
    segments: list[Segment]
    rows: np.ndarray  # the places in the table of the rows that the model learned from
    segment_of_row: np.ndarray

    @classmethod
    def of(
        cls,
        data: Dataset,
        predictions: dict[str, Predictions],
        segments: SegmentsSection | None,
        positive: str | None,
        miss_cost: float,
    ) -> "Evidence":
        rows = data.X.index.to_numpy()
        held_out = {
            role: HeldOut(rows[own.rows], own.actual, own.probabilities)
            for role, own in predictions.items()
            if own.probabilities is not None
        }
        classes = [] if data.regression else data.labels
        if segments is None:
            return cls(classes, positive, miss_cost, held_out, [], rows, np.empty(0, np.int64))
        return cls(classes, positive, miss_cost, held_out, segments.segments, rows, segments.of_row)

    def rows_in(self, segment: int) -> np.ndarray:
        return self.rows[self.segment_of_row == segment]

    def outcome(self, role: str, positive: str, cutoff: float, miss_cost: float) -> Outcome:
        """Rows are flagged just as a model with this cut-off flags them. The cost of a miss only prices the errors."""
        Decision().asked(self.classes, positive, miss_cost)  # It refuses a cost that cannot be.
        decision = Decision().asked(self.classes, positive, cost_at(cutoff))
        place = decision.place_of_positive(self.classes)
        weights = decision.weights(self.classes)
        own = self.held_out[role]
        is_flagged = (own.probabilities * (1 if weights is None else weights)).argmax(axis=1) == place
        is_positive = own.actual == place
        if not is_positive.any():
            raise OrepanError("No held-out row has that class. Choose another.")

        probability = own.probabilities[is_flagged, place]
        likeliest_first = np.argsort(-probability, kind="stable")
        found = int((is_flagged & is_positive).sum())
        false_alarms = len(probability) - found
        missed = int(is_positive.sum()) - found
        n_others = int((~is_positive).sum())
        return Outcome(
            rates=cutoff_of(cutoff, is_flagged, is_positive, miss_cost),
            found=found,
            false_alarms=false_alarms,
            missed=missed,
            rightly_left=n_others - false_alarms,
            cost=miss_cost * missed + false_alarms,
            cost_of_flagging_none=miss_cost * (found + missed),
            cost_of_flagging_all=n_others,
            flagged=own.rows[is_flagged][likeliest_first],
            probability=probability[likeliest_first],
        )

    def save(self, path: Path) -> None:
        about = {
            "classes": self.classes,
            "positive": self.positive,
            "miss_cost": self.miss_cost,
            "roles": list(self.held_out),
            "segments": list(map(asdict, self.segments)),
        }
        arrays = {f"{role}.{name}": array for role, own in self.held_out.items() for name, array in vars(own).items()}
        text = json.dumps(about, default=lambda number: number.item())
        with path.open("wb") as file:
            np.savez(file, about=text, rows=self.rows, segment_of_row=self.segment_of_row, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Evidence":
        with np.load(path) as stored:
            about = json.loads(stored["about"].item())
            held_out = {
                role: HeldOut(*(stored[f"{role}.{name}"] for name in ("rows", "actual", "probabilities")))
                for role in about["roles"]
            }
            segments = [Segment(**own) for own in about["segments"]]
            decision = about["classes"], about["positive"], about["miss_cost"]
            return cls(*decision, held_out, segments, stored["rows"], stored["segment_of_row"])
