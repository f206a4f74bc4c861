"""Histograms, fitted distributions and intervals."""

from orepan.stats.distributions import fit_distribution
from orepan.stats.histograms import histogram
from orepan.stats.intervals import wilson_interval

__all__ = ["fit_distribution", "histogram", "wilson_interval"]
