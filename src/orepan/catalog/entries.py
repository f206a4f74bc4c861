"""Every method that comes with orepan. To add one, give it an entry here."""

from typing import Any

from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.svm import SVC, SVR

from orepan import additive, clustering, networks, prepare, reduction, trees
from orepan.catalog.method import Method, Role
from orepan.catalog.scikit_learn import DenseClassifier, DenseRegressor
from orepan.catalog.table_steps import Aggregate, Join, RollUp
from orepan.neighbors import KNNClassifier, KNNRegressor

# Most aliases are Weka's names.
_LEARNERS = [
    Method(
        "compact",
        "A small tree, sized by the quality of its probabilities or numbers.",
        trees.CompactTreeClassifier(),
        trees.CompactTreeRegressor(),
        stored_as=("compact-tree", "compact-regressor"),
    ),
    Method(
        "scorecard",
        "Up to 30 lines of points, to add up by hand.",
        additive.ScorecardClassifier(),
        additive.ScorecardRegressor(),
        stored_as=("scorecard-classifier", "scorecard-regressor"),
    ),
    Method(
        "linear",
        "Logistic or ridge regression, as a card.",
        additive.LinearClassifier(),
        additive.LinearRegressor(),
        aliases=("logistic", "logreg", "ridge"),
        stored_as=("linear-classifier", "linear-regressor"),
    ),
    Method(
        "boost",
        "Gradient-boosted trees: accurate, but not for reading.",
        additive.BoostClassifier(),
        additive.BoostRegressor(),
        aliases=("boosting",),
        stored_as=("boost-classifier", "boost-regressor"),
    ),
    Method(
        "c45", "C4.5, with the trees of Weka's J48.", trees.C45Classifier(), aliases=("c4.5", "j48"), stored_as=("c45",)
    ),
    Method(
        "cart",
        "CART: binary tests, fully grown unless told otherwise.",
        trees.CARTClassifier(),
        trees.CARTRegressor(),
        aliases=("simplecart",),
        stored_as=("cart-classifier", "cart-regressor"),
    ),
    Method("id3", "ID3: a branch for each category, and no pruning.", trees.ID3Classifier(), stored_as=("id3",)),
    Method(
        "rules",
        "A short list of rules, in which the first that fits decides.",
        trees.RuleListClassifier(),
        stored_as=("rule-list",),
    ),
    Method(
        "forest",
        "A random forest: often more accurate, but not for reading.",
        trees.ForestClassifier(),
        trees.ForestRegressor(),
        aliases=("randomforest",),
        stored_as=("forest", "forest-regressor"),
    ),
    Method(
        "knn",
        "The answer of the nearest rows. The model holds the table.",
        KNNClassifier(),
        KNNRegressor(),
        stored_as=("knn", "knn-regressor"),
    ),
    Method("1nn", "The answer of the one nearest row.", KNNClassifier(), KNNRegressor(1), aliases=("ibk",)),
    Method(
        "game",
        "An ensemble of evolved formulas, which says how far to trust it.",
        networks.GAMEClassifier(),
        networks.GAMERegressor(),
        stored_as=("game-classifier", "game-regressor"),
    ),
    Method(
        "gmdh",
        "A formula: layers of quadratics.",
        networks.GMDHClassifier(),
        networks.GMDHRegressor(),
        stored_as=("gmdh-classifier", "gmdh-regressor"),
    ),
    Method(
        "combi", "A formula: one short polynomial.", networks.GMDHClassifier("combi"), networks.GMDHRegressor("combi")
    ),
    Method("lvq", "A few prototype rows for each class.", networks.LVQClassifier(), stored_as=("lvq",)),
    Method("grlvq", "Prototypes, the relevance of each column, and rules.", networks.LVQClassifier("grlvq")),
    Method(
        "som", "A Kohonen map of the table, coloured by class.", networks.SOMClassifier(), stored_as=("som-classifier",)
    ),
    Method(
        "rbf",
        "A network of radial basis functions.",
        networks.RBFClassifier(),
        networks.RBFRegressor(),
        aliases=("rbfnetwork",),
        stored_as=("rbf", "rbf-regressor"),
    ),
    Method(
        "backprop",
        "A multilayer perceptron.",
        networks.BackpropClassifier(),
        networks.BackpropRegressor(),
        aliases=("multilayerperceptron",),
        stored_as=("backprop", "backprop-regressor"),
    ),
    Method(
        "svm",
        "scikit-learn's support vector machine.",
        DenseClassifier(SVC()),
        DenseRegressor(SVR()),
        most_rows=100_000,
    ),
    Method(
        "random-forest",
        "scikit-learn's random forest.",
        DenseClassifier(RandomForestClassifier()),
        DenseRegressor(RandomForestRegressor()),
    ),
    Method(
        "mlp", "scikit-learn's multilayer perceptron.", DenseClassifier(MLPClassifier()), DenseRegressor(MLPRegressor())
    ),
]


def _clusterer(name: str, help: str, estimator: Any, stored_as: str, aliases: tuple[str, ...] = ()) -> Method:
    return Method(name, help, estimator=estimator, role=Role.CLUSTERER, aliases=aliases, stored_as=(stored_as,))


_CLUSTERERS = [
    _clusterer("kmeans", "Round clusters around centres.", clustering.KMeans(), "k-means"),
    _clusterer(
        "hierarchical", "A tree of ever larger clusters, cut at one level.", clustering.Hierarchical(), "hierarchical"
    ),
    _clusterer(
        "fuzzy",
        "Fuzzy c-means: each row belongs to every cluster in part.",
        clustering.FuzzyCMeans(),
        "fuzzy-c-means",
        ("fcm", "fuzzycmeans", "cmeans"),
    ),
    _clusterer("qt", "As many clusters as it takes for none to be too wide.", clustering.QTClustering(), "qt"),
    _clusterer("som", "Regions of a Kohonen map.", clustering.SOMClustering(), "som-clustering"),
]


def _step(group: str, name: str, help: str, estimator: Any, **more: Any) -> Method:
    more.setdefault("stored_as", (name,))
    return Method(name, help, estimator=estimator, role=Role.STEP, group=group, **more)


_STEPS = [
    _step("clean", "drop-incomplete", "Drop rows with a missing cell.", prepare.DropIncomplete()),
    _step("clean", "drop-duplicates", "Keep the first of equal rows.", prepare.DropDuplicates()),
    _step("clean", "drop-extremes", "Drop rows with an extreme number.", prepare.DropExtremes()),
    _step(
        "clean",
        "recode",
        "Replace categories by a map: spellings, or town to region.",
        prepare.Recode(),
        needs=("mapping",),
    ),
    _step("values", "fill", "Fill missing cells.", prepare.Fill(), aliases=("impute",)),
    _step("values", "scale", "Put numbers on a common scale.", prepare.Scale()),
    _step("values", "discretize", "Cut numbers into intervals.", prepare.Discretize(), aliases=("discretise",)),
    _step("columns", "one-hot", "A column of 0 and 1 for each category.", prepare.OneHot()),
    _step("columns", "pca", "Replace numbers by principal components.", prepare.PCA()),
    _step("columns", "wavelet", "Replace a row's numbers by its strongest wavelet coefficients.", prepare.Wavelet()),
    _step("columns", "drop-columns", "Drop the columns that you name.", prepare.DropColumns(), needs=("columns",)),
    _step("columns", "rank-columns", "Keep the columns that say most on their own.", prepare.RankColumns()),
    _step(
        "columns", "search-columns", "Keep the columns that help a tree in cross-validation.", prepare.SearchColumns()
    ),
    _step("columns", "tree-columns", "Keep the columns that a small tree uses.", prepare.TreeColumns()),
    _step("rows", "balance", "Give every class as many rows.", prepare.Balance()),
    _step("rows", "noise", "Add noise to numbers or classes.", prepare.AddNoise(), stored_as=("add-noise",)),
    _step("rows", "shuffle", "Put the rows in a random order.", prepare.Shuffle()),
    _step("rows", "split", "Hold some rows out, in a file of their own.", prepare.Split()),
    _step("tables", "join", "Add another table's columns, by a key.", Join(), stored_as=()),
    _step("tables", "aggregate", "Add summaries of a detail table, by a key.", Aggregate(), stored_as=()),
    _step("tables", "roll-up", "One row for each group, with summaries.", RollUp(), stored_as=()),
]


def _reducer(estimator: Any, *aliases: str, name: str = "", help: str = "") -> Method:
    """By default it goes by the name of its class, and the first line of its docstring."""
    kind = type(estimator).__name__.lower()
    help = help or str(estimator.__doc__).partition("\n")[0]
    return Method(
        name or kind, help, estimator=estimator, role=Role.REDUCER, group="reducers", aliases=aliases, stored_as=(kind,)
    )


_REDUCERS = [
    _reducer(reduction.CNN()),
    _reducer(reduction.DROP1()),
    _reducer(reduction.DROP2()),
    _reducer(reduction.DROP3()),
    _reducer(reduction.ENN()),
    _reducer(reduction.FCNN()),
    _reducer(reduction.IB2()),
    _reducer(reduction.IB3()),
    _reducer(reduction.ICF()),
    _reducer(reduction.RHC()),
    _reducer(reduction.RNN()),
    _reducer(reduction.RSP1()),
    _reducer(reduction.RSP2()),
    _reducer(reduction.RSP3()),
    _reducer(reduction.AllKNN()),
    _reducer(reduction.Chang()),
    _reducer(reduction.Chen()),
    _reducer(reduction.Distill()),
    _reducer(reduction.Curate()),
    _reducer(reduction.KDCells()),
    _reducer(reduction.LSBo()),
    _reducer(reduction.LSSm()),
    _reducer(reduction.LeaveOutNeighbors()),
    _reducer(reduction.MergeAll()),
    _reducer(reduction.RandomSample(), "random", "sample"),
    _reducer(reduction.Summarize()),
    _reducer(
        reduction.Summarize(real_rows=True),
        name="medoids",
        help="Summarize, but the real row nearest to each centroid.",
    ),
]

ENTRIES = [*_LEARNERS, *_CLUSTERERS, *_STEPS, *_REDUCERS]

# What a model file may hold besides: wrappers, and estimators that only Python offers.
OTHER_KINDS: dict[str, type] = {
    "tdidt": trees.TDIDTClassifier,
    "som": networks.SOM,
    "reduced-classifier": reduction.ReducedClassifier,
    "prepared-classifier": prepare.PreparedClassifier,
    "prepared-regressor": prepare.PreparedRegressor,
    "chain": reduction.Chain,
}
