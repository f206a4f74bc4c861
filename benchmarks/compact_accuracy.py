"""The compact tree

Ten stratified folds, the same for both, beside J48 of Weka 3.9.7. The last ratio is a geometric mean. The method's
constants were set on 40 other tables. [A study](studies/compact-tree.md) has more tables.
"""

import json
from pathlib import Path

import numpy as np

from benchmarks.common import DATA, geometric_mean, print_header, print_row, public_table
from orepan.trees import CompactTreeClassifier


def compare() -> dict[str, tuple[float, float, float, float]]:
    """For each table of 100 to 4,000 rows: our accuracy, J48's, our mean leaves and J48's."""
    results = {}
    for path in sorted((DATA / "reference" / "trees").glob("*.json")):
        reference = json.loads(path.read_text())
        if not 100 <= reference["rows"] <= 4_000:
            continue
        X, y = public_table(Path(reference["file"]).name)
        folds = [np.array(reference["folds"]) == k for k in range(10)]
        models = [CompactTreeClassifier().fit(X[~test], y[~test]) for test in folds]
        j48 = reference["j48"]["default"]
        results[reference["dataset"]] = (
            100 * np.mean([model.score(X[test], y[test]) for model, test in zip(models, folds, strict=True)]),
            100 * j48["cv_accuracy"],
            np.mean([model.get_n_leaves() for model in models]),
            np.mean(j48["cv_fold_leaves"]),
        )
    return results


def main() -> None:
    results = compare()
    print_header("table", "accuracy", "J48", "leaves", "J48")
    for name, figures in results.items():
        print_row(name, *(f"{figure:.1f}" for figure in figures))
    ours, theirs, leaves, their_leaves = np.array(list(results.values())).T
    ratio = geometric_mean(leaves / their_leaves)
    print_row("mean", f"{ours.mean():.2f}", f"{theirs.mean():.2f}", f"{ratio:.2f} of J48's", "")


if __name__ == "__main__":
    main()
