import json
import re
from pathlib import Path

import numpy as np
import pytest

import orepan
from benchmarks import common, compact_accuracy
from orepan.trees import C45Classifier, ID3Classifier
from tests.conftest import DATA
from tests.tables import split

pytestmark = pytest.mark.no_cover  # These repeat the same lines many times, and tracing them is slow.

# J48 never cuts between values closer than 1e-5. That changes glass, and fold 1 of segment.
NAMES = sorted({path.stem for path in DATA.glob("reference/trees/*.json")} - {"glass"}) or ["iris"]
CLOSE_VALUES = {("segment", 1)}
SETTINGS = {
    "default": {},
    "unpruned": {"prune": False},
    "no_raising": {"subtree_raising": False},
    "cf_0.1": {"confidence": 0.1},
}


@pytest.mark.parametrize("name", NAMES)
def test_c45_gives_the_trees_of_j48(shared, name):
    reference = json.loads((shared / f"reference/trees/{name}.json").read_text())
    X, y = split(orepan.read_table(shared / "data" / Path(reference["file"]).name))
    for key, settings in SETTINGS.items():
        model = C45Classifier(**settings).fit(X, y)
        j48 = reference["j48"][key]
        assert (model.get_n_leaves(), len(model.tree_)) == (j48["leaves"], j48["size"]), key
    j48 = reference["j48"]["default"]
    assert list(C45Classifier().fit(X, y).predict(X)) == [reference["classes"][k] for k in j48["train_predictions"]]
    for fold in range(10):
        test = np.array(reference["folds"]) == fold
        model = C45Classifier().fit(X[~test], y[~test])
        ours = (model.predict(X[test]) == y[test]).sum(), model.get_n_leaves()
        same = ours == (j48["cv_fold_correct"][fold], j48["cv_fold_leaves"][fold])
        assert same != ((name, fold) in CLOSE_VALUES), fold


def test_the_compact_tree_beats_j48_with_fewer_leaves(shared, monkeypatch):
    monkeypatch.setattr(common, "DATA", shared)
    monkeypatch.setattr(compact_accuracy, "DATA", shared)
    ours, theirs, leaves, their_leaves = np.array(list(compact_accuracy.compare().values())).T
    assert len(ours) == 15
    assert ours.mean() >= theirs.mean() + 1
    assert common.geometric_mean(leaves / their_leaves) <= 0.6


@pytest.mark.parametrize("name", ["weather.nominal", "contact-lenses"])
def test_id3_gives_the_trees_of_wekas(shared, name):
    reference = json.loads((shared / f"reference/trees/{name}.json").read_text())
    X, y = split(orepan.read_table(shared / f"data/{name}.arff"))
    id3 = reference["id3"]
    model = ID3Classifier().fit(X, y)
    assert re.sub(r" \(.*", "", model.to_text()).split() == id3["tree"].split()
    assert (model.get_n_leaves(), len(model.tree_)) == (id3["leaves"], id3["size"])
    right = []
    for fold in range(10):
        test = np.array(reference["folds"]) == fold
        model = ID3Classifier().fit(X[~test], y[~test])
        filled = np.array([row.path[-1].evidence != "no rows" for row in model.explain(X[test])])
        right.append(((model.predict(X[test]) == y[test]) & filled).sum())
    assert right == id3["cv_fold_correct"]
