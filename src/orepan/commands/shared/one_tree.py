"""The start that `trace` and `edit` share: a problem, and a learner of one tree."""

from dataclasses import dataclass

from orepan.catalog.method import parsed_settings
from orepan.catalog.registry import build_learner, find
from orepan.commands.shared.options import Learns
from orepan.commands.shared.overview import MethodUsed, Overview, overview_of_problem
from orepan.errors import OrepanError, prefixed
from orepan.io.reading import Table
from orepan.screening.problem import Problem, pose
from orepan.trees.base import BaseTree


@dataclass(frozen=True, eq=False)
class OneTree:
    problem: Problem
    learner: BaseTree  # not fitted
    overview: Overview
    method: MethodUsed


def one_tree(name: str, table: Table, options: Learns, n_jobs: int | None = None) -> OneTree:
    if options.steps:
        raise OrepanError("Steps cannot be traced or edited. Make the table with `orepan prepare` first.")
    with prefixed(name):
        problem = pose(table, options.choices, options.seed)
    learner = build_learner(find(options.method_name), problem.data.regression, options.settings, options.seed, n_jobs)
    if not isinstance(learner, BaseTree):
        raise OrepanError(f"The method {options.method_name} does not grow one tree. Try --method c45, cart or id3.")
    method = MethodUsed(options.method_name, parsed_settings(options.settings, learner), options.seed)
    return OneTree(problem, learner, overview_of_problem(name, table, problem), method)
