"""Small statistical tools that the learners and the evaluation share."""

from orepan.stats.intervals import wilson_interval

__all__ = ["wilson_interval"]
