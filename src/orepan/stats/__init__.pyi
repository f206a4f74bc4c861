from .distributions import fit_distribution
from .histograms import histogram
from .intervals import wilson_interval

__all__ = ["fit_distribution", "histogram", "wilson_interval"]
