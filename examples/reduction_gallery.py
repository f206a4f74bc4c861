"""Draw every reducer on every shape: `python examples/reduction_gallery.py docs/images`."""

import sys
from pathlib import Path

from matplotlib.figure import Figure

from orepan import datasets, reduction
from orepan.commands.reduce.pictures import Flat, draw_boundary, draw_rows

SHAPES = ["teeth", "letters", "whirl", "chessboard", "gaussians"]
FAMILIES = {
    "editors": "ENN AllKNN LSSm",
    "condensers": "CNN RNN FCNN IB2 IB3 DROP1 DROP2 DROP3 ICF LSBo LeaveOutNeighbors MergeAll RandomSample",
    "generators": "Chang Chen RSP1 RSP2 RSP3 RHC KDCells Summarize Distill",
}


def draw_family(names: list[str]) -> Figure:
    figure = Figure((9, 1.7 * len(names)), layout="constrained")
    for name, plots in zip(names, figure.subplots(len(names), len(SHAPES)), strict=True):
        for shape, plot in zip(SHAPES, plots, strict=True):
            make = getattr(datasets, f"make_{shape}")
            X, fresh = make(noise=0.05), make(2_000, random_state=1)
            y, truth = X.pop("class").cat.codes, fresh.pop("class").cat.codes
            model = reduction.ReducedClassifier(reducer := getattr(reduction, name)()).fit(X, y)
            whole, kept = (Flat(a.to_numpy(), b.to_numpy()) for a, b in [(X, y), reducer.fit_resample(X, y)])
            draw_boundary(plot, kept, whole, ("", ""))
            draw_rows(plot, whole, kept, ("", ""))
            plot.collections[-1].set_sizes([7])
            plot.set(xticks=[], yticks=[], ylabel=name if shape == SHAPES[0] else "")
            plot.set_title(f"{model.n_rows_} rows, {model.score(fresh, truth):.0%} right", fontsize=8)
    return figure


if __name__ == "__main__":
    for family, names in FAMILIES.items():
        draw_family(names.split()).savefig(Path(sys.argv[1], f"{family}.webp"), dpi=100, pil_kwargs={"quality": 70})
