"""Forests

Beside scikit-learn's, on the same folds and cores.
"""

import json
from pathlib import Path

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import PredefinedSplit, cross_val_score

from benchmarks.common import DATA, best_seconds, coded, print_header, print_row, public_table, with_peers_at_their_best
from orepan.trees import ForestClassifier


def main() -> None:
    with_peers_at_their_best()
    ours, theirs = ForestClassifier(), RandomForestClassifier(random_state=0, n_jobs=-1)
    print_header(
        "100 trees on", "seconds, with the out-of-bag score", "ratio to scikit-learn without it", "and with it"
    )
    for name in ("letter", "magic"):
        X, y = public_table(f"{name}.parquet")
        own, peer = best_seconds(ours.fit, X, y, repeats=3), best_seconds(theirs.fit, X, y.cat.codes, repeats=3)
        scored = best_seconds(clone(theirs).set_params(oob_score=True).fit, X, y.cat.codes, repeats=3)
        print_row(name, f"{own:.2f}", f"{peer / own:.1f}x", f"{scored / own:.1f}x")

    scores = []
    for path in sorted((DATA / "reference" / "trees").glob("*.json")):
        reference = json.loads(path.read_text())
        (X, y), folds = public_table(Path(reference["file"]).name), PredefinedSplit(reference["folds"])
        scores.append(
            [cross_val_score(m, x, y.astype(str), cv=folds).mean() for m, x in [(ours, X), (theirs, coded(X))]]
        )
    own, peer = 100 * np.mean(scores, axis=0)
    print(f"\nMean accuracy on {len(scores)} tables, over ten folds: {own:.2f}, against scikit-learn's {peer:.2f}.")


if __name__ == "__main__":
    main()
