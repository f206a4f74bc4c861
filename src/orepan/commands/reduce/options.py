"""What `reduce` is asked."""

from typing import Any

import msgspec

from orepan.catalog.registry import build_learner, can_be_saved, find
from orepan.commands.shared.context import Context
from orepan.commands.shared.inputs import Input
from orepan.commands.shared.options import Seeded, Settings, Text, Texts
from orepan.data.dataset import Dataset
from orepan.errors import OrepanError


class Options(Seeded, kw_only=True, frozen=True):
    file: Input
    keep: Text | None = None  # a share or a count, as it is typed
    max_loss: float | None = None  # in points
    method: Text | None = None
    learner: Text = msgspec.field(default=Text("knn"), name="for")
    settings: Settings = msgspec.field(default_factory=Settings)
    steps: Texts = Texts()
    test: Input | None = None


def learner_for(data: Dataset, options: Options, context: Context) -> tuple[str, Any]:
    """The method that the rows are kept for, by the name that the user gave it, and its estimator."""
    method = find(options.learner)
    learner = build_learner(method, data.regression, {}, options.seed, context.n_jobs, len(data))
    if context.model and not can_be_saved(learner):
        raise OrepanError(
            f"Here {method.name} is scikit-learn's, and --model cannot save it. Try --for compact or cart."
        )
    return options.learner.strip().lower(), learner
