"""Every method that comes with orepan. To add one, give it an entry here.

An estimator is imported when its entry is reached, so a command that looks for one of the first waits for no others.
"""

from collections.abc import Iterator
from typing import Any

from orepan import additive, clustering, neighbors, networks, prepare, reduction, trees
from orepan.catalog.method import Method, Role


def entries() -> Iterator[Method]:
    yield from _learners()
    yield from _clusterers()
    yield from _steps()
    yield from _reducers()


def _learners() -> Iterator[Method]:
    """Most aliases are Weka's names."""
    yield Method(
        "compact",
        "A small tree, sized by the quality of its probabilities or numbers.",
        trees.CompactTreeClassifier(),
        trees.CompactTreeRegressor(),
        stored_as=("compact-tree", "compact-regressor"),
    )
    yield Method(
        "scorecard",
        "Up to 30 lines of points, to add up by hand.",
        additive.ScorecardClassifier(),
        additive.ScorecardRegressor(),
        stored_as=("scorecard-classifier", "scorecard-regressor"),
    )
    yield Method(
        "linear",
        "Logistic or ridge regression, as a card.",
        additive.LinearClassifier(),
        additive.LinearRegressor(),
        aliases=("logistic", "logreg", "ridge"),
        stored_as=("linear-classifier", "linear-regressor"),
    )
    yield Method(
        "boost",
        "Gradient-boosted trees: accurate, but not for reading.",
        additive.BoostClassifier(),
        additive.BoostRegressor(),
        aliases=("boosting",),
        stored_as=("boost-classifier", "boost-regressor"),
    )
    yield Method(
        "c45", "C4.5, with the trees of Weka's J48.", trees.C45Classifier(), aliases=("c4.5", "j48"), stored_as=("c45",)
    )
    yield Method(
        "cart",
        "CART: binary tests, fully grown unless told otherwise.",
        trees.CARTClassifier(),
        trees.CARTRegressor(),
        aliases=("simplecart",),
        stored_as=("cart-classifier", "cart-regressor"),
    )
    yield Method("id3", "ID3: a branch for each category, and no pruning.", trees.ID3Classifier(), stored_as=("id3",))
    yield Method(
        "rules",
        "A short list of rules, in which the first that fits decides.",
        trees.RuleListClassifier(),
        stored_as=("rule-list",),
    )
    yield Method(
        "forest",
        "A random forest: often more accurate, but not for reading.",
        trees.ForestClassifier(),
        trees.ForestRegressor(),
        aliases=("randomforest",),
        stored_as=("forest", "forest-regressor"),
    )
    yield Method(
        "knn",
        "The answer of the nearest rows. The model holds the table.",
        neighbors.KNNClassifier(),
        neighbors.KNNRegressor(),
        stored_as=("knn", "knn-regressor"),
    )
    yield Method(
        "1nn",
        "The answer of the one nearest row.",
        neighbors.KNNClassifier(),
        neighbors.KNNRegressor(1),
        aliases=("ibk",),
    )
    yield Method(
        "game",
        "An ensemble of evolved formulas, which says how far to trust it.",
        networks.GAMEClassifier(),
        networks.GAMERegressor(),
        stored_as=("game-classifier", "game-regressor"),
    )
    yield Method(
        "gmdh",
        "A formula: layers of quadratics.",
        networks.GMDHClassifier(),
        networks.GMDHRegressor(),
        stored_as=("gmdh-classifier", "gmdh-regressor"),
    )
    yield Method(
        "combi", "A formula: one short polynomial.", networks.GMDHClassifier("combi"), networks.GMDHRegressor("combi")
    )
    yield Method("lvq", "A few prototype rows for each class.", networks.LVQClassifier(), stored_as=("lvq",))
    yield Method("grlvq", "Prototypes, the relevance of each column, and rules.", networks.LVQClassifier("grlvq"))
    yield Method(
        "som", "A Kohonen map of the table, coloured by class.", networks.SOMClassifier(), stored_as=("som-classifier",)
    )
    yield Method(
        "rbf",
        "A network of radial basis functions.",
        networks.RBFClassifier(),
        networks.RBFRegressor(),
        aliases=("rbfnetwork",),
        stored_as=("rbf", "rbf-regressor"),
    )
    yield Method(
        "backprop",
        "A multilayer perceptron.",
        networks.BackpropClassifier(),
        networks.BackpropRegressor(),
        aliases=("multilayerperceptron",),
        stored_as=("backprop", "backprop-regressor"),
    )
    yield from _learners_of_scikit_learn()


def _learners_of_scikit_learn() -> Iterator[Method]:
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
    from sklearn.neural_network import MLPClassifier, MLPRegressor
    from sklearn.svm import SVC, SVR

    from orepan.catalog.scikit_learn import DenseClassifier, DenseRegressor

    yield Method(
        "svm",
        "scikit-learn's support vector machine.",
        DenseClassifier(SVC()),
        DenseRegressor(SVR()),
        most_rows=100_000,
    )
    yield Method(
        "random-forest",
        "scikit-learn's random forest.",
        DenseClassifier(RandomForestClassifier()),
        DenseRegressor(RandomForestRegressor()),
    )
    yield Method(
        "mlp", "scikit-learn's multilayer perceptron.", DenseClassifier(MLPClassifier()), DenseRegressor(MLPRegressor())
    )


def _clusterer(name: str, help: str, estimator: Any, stored_as: str, aliases: tuple[str, ...] = ()) -> Method:
    return Method(name, help, estimator=estimator, role=Role.CLUSTERER, aliases=aliases, stored_as=(stored_as,))


def _clusterers() -> Iterator[Method]:
    yield _clusterer("kmeans", "Round clusters around centres.", clustering.KMeans(), "k-means")
    yield _clusterer(
        "hierarchical", "A tree of ever larger clusters, cut at one level.", clustering.Hierarchical(), "hierarchical"
    )
    yield _clusterer(
        "fuzzy",
        "Fuzzy c-means: each row belongs to every cluster in part.",
        clustering.FuzzyCMeans(),
        "fuzzy-c-means",
        ("fcm", "fuzzycmeans", "cmeans"),
    )
    yield _clusterer("qt", "As many clusters as it takes for none to be too wide.", clustering.QTClustering(), "qt")
    yield _clusterer("som", "Regions of a Kohonen map.", clustering.SOMClustering(), "som-clustering")


def _step(group: str, name: str, help: str, estimator: Any, **more: Any) -> Method:
    more.setdefault("stored_as", (name,))
    return Method(name, help, estimator=estimator, role=Role.STEP, group=group, **more)


def _steps() -> Iterator[Method]:
    from orepan.catalog.table_steps import Aggregate, Join, RollUp

    yield _step("clean", "drop-incomplete", "Drop rows with a missing cell.", prepare.DropIncomplete())
    yield _step("clean", "drop-duplicates", "Keep the first of equal rows.", prepare.DropDuplicates())
    yield _step("clean", "drop-extremes", "Drop rows with an extreme number.", prepare.DropExtremes())
    yield _step(
        "clean",
        "recode",
        "Replace categories by a map: spellings, or town to region.",
        prepare.Recode(),
        needs=("mapping",),
    )
    yield _step("values", "fill", "Fill missing cells.", prepare.Fill(), aliases=("impute",))
    yield _step("values", "scale", "Put numbers on a common scale.", prepare.Scale())
    yield _step("values", "discretize", "Cut numbers into intervals.", prepare.Discretize(), aliases=("discretise",))
    yield _step("columns", "one-hot", "A column of 0 and 1 for each category.", prepare.OneHot())
    yield _step("columns", "pca", "Replace numbers by principal components.", prepare.PCA())
    yield _step(
        "columns", "wavelet", "Replace a row's numbers by its strongest wavelet coefficients.", prepare.Wavelet()
    )
    yield _step("columns", "drop-columns", "Drop the columns that you name.", prepare.DropColumns(), needs=("columns",))
    yield _step("columns", "rank-columns", "Keep the columns that say most on their own.", prepare.RankColumns())
    yield _step(
        "columns", "search-columns", "Keep the columns that help a tree in cross-validation.", prepare.SearchColumns()
    )
    yield _step("columns", "tree-columns", "Keep the columns that a small tree uses.", prepare.TreeColumns())
    yield _step("rows", "balance", "Give every class as many rows.", prepare.Balance())
    yield _step("rows", "noise", "Add noise to numbers or classes.", prepare.AddNoise(), stored_as=("add-noise",))
    yield _step("rows", "shuffle", "Put the rows in a random order.", prepare.Shuffle())
    yield _step("rows", "split", "Hold some rows out, in a file of their own.", prepare.Split())
    yield _step("tables", "join", "Add another table's columns, by a key.", Join(), stored_as=())
    yield _step("tables", "aggregate", "Add summaries of a detail table, by a key.", Aggregate(), stored_as=())
    yield _step("tables", "roll-up", "One row for each group, with summaries.", RollUp(), stored_as=())


def _reducer(estimator: Any, *aliases: str, name: str = "", help: str = "") -> Method:
    """By default it goes by the name of its class, and the first line of its docstring."""
    kind = type(estimator).__name__.lower()
    help = help or str(estimator.__doc__).partition("\n")[0]
    return Method(
        name or kind, help, estimator=estimator, role=Role.REDUCER, group="reducers", aliases=aliases, stored_as=(kind,)
    )


def _reducers() -> Iterator[Method]:
    yield _reducer(reduction.CNN())
    yield _reducer(reduction.DROP1())
    yield _reducer(reduction.DROP2())
    yield _reducer(reduction.DROP3())
    yield _reducer(reduction.ENN())
    yield _reducer(reduction.FCNN())
    yield _reducer(reduction.IB2())
    yield _reducer(reduction.IB3())
    yield _reducer(reduction.ICF())
    yield _reducer(reduction.RHC())
    yield _reducer(reduction.RNN())
    yield _reducer(reduction.RSP1())
    yield _reducer(reduction.RSP2())
    yield _reducer(reduction.RSP3())
    yield _reducer(reduction.AllKNN())
    yield _reducer(reduction.Chang())
    yield _reducer(reduction.Chen())
    yield _reducer(reduction.Distill())
    yield _reducer(reduction.Curate())
    yield _reducer(reduction.KDCells())
    yield _reducer(reduction.LSBo())
    yield _reducer(reduction.LSSm())
    yield _reducer(reduction.LeaveOutNeighbors())
    yield _reducer(reduction.MergeAll())
    yield _reducer(reduction.RandomSample(), "random", "sample")
    yield _reducer(reduction.Summarize())
    yield _reducer(
        reduction.Summarize(real_rows=True),
        name="medoids",
        help="Summarize, but the real row nearest to each centroid.",
    )


def other_kinds() -> dict[str, type]:
    """What a model file may hold besides: wrappers, and estimators that only Python offers."""
    return {
        "tdidt": trees.TDIDTClassifier,
        "som": networks.SOM,
        "reduced-classifier": reduction.ReducedClassifier,
        "prepared-classifier": prepare.PreparedClassifier,
        "prepared-regressor": prepare.PreparedRegressor,
        "chain": reduction.Chain,
    }
