"""An example plug-in: trees that split by Hellinger distance, which a rare class does not skew."""

import numpy as np
import pandas as pd

from orepan import Method, Setting, TableSection
from orepan.trees import TDIDTClassifier


def hellinger(counts: np.ndarray) -> float:
    """How differently the two most unlike classes spread over the branches (after Cieslak and Chawla 2008)."""
    present = counts[:, counts.any(axis=0)]
    roots = np.sqrt(present / present.sum(axis=0))
    return float(np.sqrt(max(2 - 2 * (roots.T @ roots).min(), 0)))


class HellingerTree(TDIDTClassifier):
    """Its functions are part of the class, not parameters, so its models can be saved."""

    settings = (Setting("least_saving", "Errors that each further leaf must save.", float, 0),)
    criterion = staticmethod(hellinger)

    def __init__(self, least_saving: float = 1.0) -> None:
        self.least_saving = least_saving

    def pruner(self, node: np.ndarray, leaves: np.ndarray) -> bool:
        return leaves.max(axis=1).sum() - node.max() <= self.least_saving * (len(leaves) - 1)

    def describe(self, X: pd.DataFrame) -> list:
        """The tree and its rules, and a section of our own."""
        counts = self.tree_.summary[[rule.leaf for rule in self.rules()]]
        distance = f"The leaves put the two most unlike classes {hellinger(counts):.2f} apart. The most is 1.41."
        return [*super().describe(X), TableSection("Hellinger distance", distance)]


METHOD = Method("hellinger", "A tree that splits by Hellinger distance.", classifier=HellingerTree())
