"""Memory of a tree's fit

Each in a new process.
"""

from benchmarks.common import print_header, print_row, python, with_peers_at_their_best

FIT = """import resource
from benchmarks.common import continuous_table
from {} import {} as Learner
Learner().fit(*continuous_table(1_000_000))
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"""


def main() -> None:
    with_peers_at_their_best()
    print_header("a million rows x 20", "peak GB, with the table", "ratio to scikit-learn")
    peer_peak = int(python("-c", FIT.format("sklearn.tree", "DecisionTreeClassifier")))
    for learner in ("CARTClassifier", "C45Classifier", "CompactTreeClassifier"):
        peak = int(python("-c", FIT.format("orepan.trees", learner)))
        print_row(learner, f"{peak * 1024 / 1e9:.2f}", f"{peak / peer_peak:.1f}")


if __name__ == "__main__":
    main()
