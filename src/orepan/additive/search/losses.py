"""What the points are fitted to. Scores are rows x outputs, and a gradient points downhill."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

_LARGEST_SCORE = 40.0  # in logarithms: beyond it, nothing is left to gain


@dataclass(frozen=True, eq=False)
class Loss:
    target: np.ndarray  # rows x outputs
    weight: np.ndarray  # rows x 1

    is_quadratic: ClassVar[bool] = False
    has_dispersion: ClassVar[bool] = False  # whether the size of the noise must be estimated

    def mean(self, scores: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def variance(self, mean: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def deviance(self, scores: np.ndarray) -> tuple[float, np.ndarray]:
        """Up to a constant, and the `mean` that it needed."""
        raise NotImplementedError

    def score_of(self, mean: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    @cached_property
    def intercept(self) -> np.ndarray:
        """The best constant score for each output."""
        return self.score_of((self.weight * self.target).sum(axis=0) / self.weight.sum())

    def derivatives(self, mean: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The gradient and the Hessian's diagonal, of half the deviance."""
        return self.weight * (self.target - mean), self.weight * self.variance(mean)

    def _total(self, by_row: np.ndarray) -> float:
        return float((self.weight[:, 0] @ by_row).sum())


class Squares(Loss):
    is_quadratic = True
    has_dispersion = True

    def mean(self, scores: np.ndarray) -> np.ndarray:
        return scores

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return np.ones_like(mean)

    def deviance(self, scores: np.ndarray) -> tuple[float, np.ndarray]:
        return self._total((self.target - scores) ** 2), scores

    def score_of(self, mean: np.ndarray) -> np.ndarray:
        return mean


class Poisson(Loss):
    """With a log link. Unlike least squares on logarithms, it predicts the mean, and takes zeros."""

    has_dispersion = True

    def mean(self, scores: np.ndarray) -> np.ndarray:
        return np.exp(scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE))

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return mean

    def deviance(self, scores: np.ndarray) -> tuple[float, np.ndarray]:
        mean = self.mean(scores)
        return 2 * self._total(mean - self.target * scores), mean

    def score_of(self, mean: np.ndarray) -> np.ndarray:
        return np.log(mean)


class Logistic(Loss):
    """One output: the log odds of the second class."""

    def mean(self, scores: np.ndarray) -> np.ndarray:
        return 1 / (1 + np.exp(-scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE)))

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return mean * (1 - mean) + 1e-9

    def deviance(self, scores: np.ndarray) -> tuple[float, np.ndarray]:
        mean = self.mean(scores)
        # This is log(1 + e^score), in a form that stays exact at both ends.
        log_total = np.maximum(scores, 0) - np.log(np.maximum(mean, 1 - mean))
        return 2 * self._total(log_total - self.target * scores), mean

    def score_of(self, mean: np.ndarray) -> np.ndarray:
        return np.log((mean + 1e-9) / (1 - mean + 1e-9))


class Softmax(Logistic):
    """An output for each class."""

    def mean(self, scores: np.ndarray) -> np.ndarray:
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def deviance(self, scores: np.ndarray) -> tuple[float, np.ndarray]:
        mean = self.mean(scores)
        return -2 * self._total(self.target * np.log(mean + 1e-30)), mean

    def score_of(self, mean: np.ndarray) -> np.ndarray:
        logs = np.log(mean + 1e-9)
        return logs - logs.mean()
