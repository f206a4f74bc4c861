"""The methods that the commands offer, and the kinds of model that can be saved."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from typing import Any

from sklearn.base import clone

from orepan import clustering, networks, prepare, reduction, trees
from orepan._settings import Setting
from orepan.errors import OrepanError, suggest
from orepan.formatting import quote
from orepan.neighbors import KNNClassifier

# These names are written into model files, and never change.
MODEL_KINDS: dict[str, type] = {
    "c45": trees.C45Classifier,
    "cart-classifier": trees.CARTClassifier,
    "cart-regressor": trees.CARTRegressor,
    "compact-tree": trees.CompactTreeClassifier,
    "forest": trees.ForestClassifier,
    "id3": trees.ID3Classifier,
    "rule-list": trees.RuleListClassifier,
    "tdidt": trees.TDIDTClassifier,
    "knn": KNNClassifier,
    "reduced-classifier": reduction.ReducedClassifier,
    "backprop": networks.BackpropClassifier,
    "game-classifier": networks.GAMEClassifier,
    "game-regressor": networks.GAMERegressor,
    "gmdh-classifier": networks.GMDHClassifier,
    "gmdh-regressor": networks.GMDHRegressor,
    "lvq": networks.LVQClassifier,
    "rbf": networks.RBFClassifier,
    "som": networks.SOM,
    "som-classifier": networks.SOMClassifier,
    "prepared-classifier": prepare.PreparedClassifier,
    "prepared-regressor": prepare.PreparedRegressor,
    "fuzzy-c-means": clustering.FuzzyCMeans,
    "hierarchical": clustering.Hierarchical,
    "k-means": clustering.KMeans,
    "qt": clustering.QTClustering,
    "som-clustering": clustering.SOMClustering,
}
STEP_KINDS: dict[str, type] = {
    "add-noise": prepare.AddNoise,
    "balance": prepare.Balance,
    "discretize": prepare.Discretize,
    "drop-columns": prepare.DropColumns,
    "drop-duplicates": prepare.DropDuplicates,
    "drop-extremes": prepare.DropExtremes,
    "drop-incomplete": prepare.DropIncomplete,
    "fill": prepare.Fill,
    "one-hot": prepare.OneHot,
    "pca": prepare.PCA,
    "rank-columns": prepare.RankColumns,
    "recode": prepare.Recode,
    "scale": prepare.Scale,
    "search-columns": prepare.SearchColumns,
    "shuffle": prepare.Shuffle,
    "split": prepare.Split,
    "tree-columns": prepare.TreeColumns,
    "wavelet": prepare.Wavelet,
}
# Reducers are stored only as the settings of a model.
REDUCER_KINDS: dict[str, type] = {
    name.lower(): getattr(reduction, name) for name in reduction.__all__ if name != "ReducedClassifier"
}

_OTHER_NAMES = {  # most of them Weka's
    "c4.5": "c45",
    "j48": "c45",
    "simplecart": "cart",
    "randomforest": "forest",
    "ibk": "knn",
    "rbfnetwork": "rbf",
    "multilayerperceptron": "backprop",
}
_OWN_OPTIONS = ("random_state", "n_jobs")  # set by --seed and --jobs


@dataclass(frozen=True)
class Method:
    """A way to learn, as an unfitted estimator for each task that it can do."""

    name: str
    help: str
    classifier: Any = None
    regressor: Any = None

    def build(self, regression: bool, settings: Mapping[str, str], seed: int, n_jobs: int | None) -> Any:
        """A new estimator, with `settings` parsed from the user's text."""
        template = self.regressor if regression else self.classifier
        if template is None:
            able = [m.name for m in methods().values() if (m.regressor if regression else m.classifier) is not None]
            raise OrepanError(
                f"The method {self.name} cannot predict {'numbers' if regression else 'classes'}. "
                f"Use {', '.join(able)}, or change --task."
            )
        other = _settings_of(self.classifier if regression else self.regressor).keys() - _settings_of(template).keys()
        for key in sorted(other.intersection(map(setting_name, settings))):
            raise OrepanError(
                f"The method {self.name} takes {key} only for {'classes' if regression else 'numbers'}. "
                f"Here it takes {', '.join(own['name'] for own in describe_settings(template))}."
            )
        return configure(template, self.name, settings, seed, n_jobs)

    def describe(self) -> dict[str, Any]:
        tasks = {"classification": self.classifier, "regression": self.regressor}
        described = {task: describe_settings(estimator) for task, estimator in tasks.items() if estimator is not None}
        return {"name": self.name, "help": self.help, "tasks": described}


def _settings_of(estimator: Any) -> dict[str, Setting]:
    return {setting.name: setting for setting in getattr(estimator, "settings", ())}


def setting_name(typed: str) -> str:
    return typed.strip().lower().replace("-", "_")


def configure(template: Any, name: str, settings: Mapping[str, str], seed: int, n_jobs: int | None) -> Any:
    known = _settings_of(template)
    values = dict(zip(_OWN_OPTIONS, (seed, n_jobs), strict=True))
    values = {key: value for key, value in values.items() if key in template.get_params()}
    for key, text in settings.items():
        key = setting_name(key)
        if key not in known:
            raise OrepanError(f"The method {name} has no setting {quote(key)}. {suggest(key, known)}")
        values[key] = known[key].parse(text)
    return clone(template).set_params(**values)


def parsed_settings(settings: Mapping[str, str], *estimators: Any) -> dict[str, Any]:
    """The values of those of the user's settings that the estimators have. A key may start with `step.`."""
    known = {name: setting for estimator in estimators for name, setting in _settings_of(estimator).items()}
    typed = {setting_name(key): text for key, text in settings.items()}
    return {key: known[name].parse(text) for key, text in typed.items() if (name := key.rpartition(".")[2]) in known}


def describe_settings(estimator: Any) -> list[dict[str, Any]]:
    return [
        {"name": name, "default": getattr(estimator, name), "allowed": setting.allowed, "help": setting.help}
        for name, setting in _settings_of(estimator).items()
        if name not in _OWN_OPTIONS
    ]


_METHODS = (
    Method(
        "compact",
        "The smallest tree that scores as well as the best.",
        trees.CompactTreeClassifier(),
        trees.CARTRegressor(ccp_alpha="1se", min_samples_leaf=3),
    ),
    Method("c45", "C4.5, with the trees of Weka's J48.", trees.C45Classifier()),
    Method(
        "cart", "CART: binary tests, fully grown unless told otherwise.", trees.CARTClassifier(), trees.CARTRegressor()
    ),
    Method("id3", "ID3: a branch for each category, and no pruning.", trees.ID3Classifier()),
    Method("rules", "A short list of rules, in which the first that fits decides.", trees.RuleListClassifier()),
    Method("forest", "A random forest: often more accurate, but not for reading.", trees.ForestClassifier()),
    Method("knn", "The class of the nearest rows. The model holds the table.", KNNClassifier()),
    Method(
        "game",
        "An ensemble of evolved formulas, which says how far to trust it.",
        networks.GAMEClassifier(),
        networks.GAMERegressor(),
    ),
    Method("gmdh", "A formula: layers of quadratics.", networks.GMDHClassifier(), networks.GMDHRegressor()),
    Method(
        "combi", "A formula: one short polynomial.", networks.GMDHClassifier("combi"), networks.GMDHRegressor("combi")
    ),
    Method("lvq", "A few prototype rows for each class.", networks.LVQClassifier()),
    Method("grlvq", "Prototypes, the relevance of each column, and rules.", networks.LVQClassifier("grlvq")),
    Method("som", "A Kohonen map of the table, coloured by class.", networks.SOMClassifier()),
    Method("rbf", "A network of radial basis functions.", networks.RBFClassifier()),
    Method("backprop", "A multilayer perceptron.", networks.BackpropClassifier()),
)


CLUSTERERS = {
    "kmeans": ("Round clusters around centres.", clustering.KMeans()),
    "hierarchical": ("A tree of ever larger clusters, cut at one level.", clustering.Hierarchical()),
    "fuzzy": ("Fuzzy c-means: each row belongs to every cluster in part.", clustering.FuzzyCMeans()),
    "qt": ("As many clusters as it takes for none to be too wide.", clustering.QTClustering()),
    "som": ("Regions of a Kohonen map.", clustering.SOMClustering()),
}


def find_clusterer(name: str) -> tuple[str, Any]:
    key = re.sub(r"[\s_-]", "", name.lower())
    if (key := {"fcm": "fuzzy", "fuzzycmeans": "fuzzy", "cmeans": "fuzzy"}.get(key, key)) not in CLUSTERERS:
        raise OrepanError(f"There is no clustering method {quote(name)}. {suggest(key, CLUSTERERS)}")
    return key, CLUSTERERS[key][1]


@cache
def methods() -> dict[str, Method]:
    """Ours, and those that other packages offer through the entry point `orepan.methods`."""
    known = {method.name: method for method in _METHODS}
    for entry in sorted(entry_points(group="orepan.methods"), key=lambda entry: entry.name):
        try:
            method = entry.load()
            if not isinstance(method, Method) or method.name.lower() in known:
                raise TypeError("it must be an orepan.Method with a name of its own")
        except Exception as error:  # One broken package must not take every command with it.
            logging.getLogger("orepan").warning("Left out the plug-in %s: %s", entry.name, error)
        else:
            known[method.name.lower()] = method
    return known


def model_kinds() -> dict[str, type]:
    """All that a model file can hold. A plug-in's model is stored under the name of its method."""
    kinds = MODEL_KINDS | STEP_KINDS | REDUCER_KINDS
    for name, method in methods().items():
        for task, estimator in (("classifier", method.classifier), ("regressor", method.regressor)):
            if hasattr(estimator, "to_state") and type(estimator) not in kinds.values():
                kinds[f"plug-in {name} {task}"] = type(estimator)
    return kinds


def method_name(typed: str) -> str:
    key = typed.strip().lower()
    return key if key in methods() else _OTHER_NAMES.get(key, key)


def find_method(name: str) -> Method:
    known = methods()
    key = method_name(name)
    if key not in known:
        raise OrepanError(f"There is no method {quote(name)}. {suggest(key, known)} See `orepan methods`.")
    return known[key]
