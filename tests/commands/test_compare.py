import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client
from sklearn.model_selection import cross_val_score

import orepan
from orepan.datasets import load_penguins
from orepan.evaluation.splitters import stratified_folds
from orepan.parallel import Failure, Job, workers
from orepan.trees import C45Classifier
from tests.tables import dataset

QUICK = ("--folds", 3, "--repeats", 2)
LONG = (
    "compare",
    "penguins.csv",
    "-m",
    "compact,c45,lvq,1nn",
    "--reducer",
    "none,summarize",
    "--folds",
    3,
    "--repeats",
    8,
)


@pytest.mark.no_cover
def test_with_no_options_it_recommends_one(cli, visit):
    orepan.write_table(load_penguins()[::4].rename(columns={"species": "<b>kind"}), "few <i>.csv")
    shown = cli("compare", "few <i>.csv", "-o", "out")
    assert "10 x 10-fold" in shown
    assert "Recommended: " in shown
    page = visit("out/report.html")
    assert page.locator("[data-part=results] tr").count() == 9
    assert page.locator("[data-part=front] svg").count() == 1
    assert not page.locator("b, i").count()
    assert len(orepan.read_table("out/results.csv")) == 800


def test_scores_are_scikit_learns_on_the_same_folds(cli, penguins):
    (result,) = cli.json("compare", penguins, "-m", "c45", "--repeats", 1)["tables"][0]["results"]
    X = orepan.read_table(penguins)
    y = X.pop("species")
    folds = stratified_folds(dataset(X, y), 10, 0)
    for ours, theirs in (("accuracy", "accuracy"), ("auc", "roc_auc_ovr")):
        assert result[ours]["value"] == pytest.approx(
            cross_val_score(C45Classifier(), X, y, cv=folds, scoring=theirs).mean()
        )
        assert result[ours]["interval"][0] < result[ours]["value"]


def test_the_whole_grid_on_several_tables(cli, penguins, visit):
    grid = ["-m", "c45", "-m", "knn n_neighbors=3", "--sweep", "confidence=0.05,0.5", "--preparation", "none"]
    grid += ["--preparation", "fill + scale", "--reducer", "none,enn+cnn|drop3"]
    found = cli.json("compare", penguins, "sample:whirl", "sample:gaussians", *grid, *QUICK, "-o", "out")
    names = [own["name"] for own in found["candidates"]]
    assert len(names) == 12
    assert "fill + scale > enn+cnn|drop3 > c45 confidence=0.5" in names
    assert np.mean([own["rank"] for own in found["candidates"]]) == pytest.approx(6.5)
    assert all((own["kept"] < 0.6) == (own["reducer"] != "none") for own in found["candidates"])
    page = visit("out/report.html")
    assert "critical difference is" in page.inner_text("[data-part=ranks]")
    assert page.locator("[data-part=sweep] svg").count() == 1


def test_numbers_are_compared_by_r_squared(cli, penguins):
    found = cli.json("compare", penguins, "-t", "body_mass_g", "--hold-out", "25%", "--repeats", 3)
    assert (found["measure"], found["tables"][0]["design"]) == ("r_squared", "3 x holding out 25%")
    assert all(0.7 < own["score"] < 0.92 for own in found["candidates"])


def test_groups_and_time_take_away_a_flattering_score(cli):
    random, patient = np.random.default_rng(0), np.arange(400) // 4
    table = pd.DataFrame({"ward": patient + 0.5, "x": random.random(100)[patient] + random.normal(0, 1e-4, 400)})
    orepan.write_table(table.assign(ill=random.integers(2, size=100)[patient]), "visits.csv")
    scores = [
        cli.json("compare", "visits.csv", "-m", "knn", *how)["candidates"][0]["score"]
        for how in (QUICK, ("--group", "ward"), ("--time", "ward"))
    ]
    assert scores[0] > 0.9
    assert max(scores[1:]) < 0.65


def test_a_failing_cell_is_reported_and_the_rest_goes_on(cli, penguins):
    found = cli.json(
        "compare", penguins, "-m", "c45", "--preparation", "none", "--preparation", "scale columns=island", *QUICK
    )
    assert [own["score"] is None for own in found["candidates"]] == [False, True]
    assert "failed on penguins.csv: Scale needs numeric" in found["findings"][1]["text"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-m", "c54"], "'c45'"),
        (["--sweep", "confidance=0.1,0.2"], "'confidance'"),
        (["-m", "c45 confidence=7"], "confidence must be"),
        (["--reducer", "enn keep=5%"], "no setting 'keep'"),
        (["--time", "island"], "dates or numbers"),
        (["--group", "sax"], "'sex'"),
        (["--measure", "r-squared"], "accuracy or"),
    ],
)
def test_mistakes_are_refused_before_any_work(cli, penguins, options, message):
    assert message in cli.refuses("compare", penguins, *options)


def test_finished_work_is_reused_only_for_the_same_question(cli, penguins, monkeypatch):
    def resumed(*more, file=penguins):
        return cli.json("compare", file, "-m", "c45", *QUICK, *more)["resumed"]

    assert [resumed(), resumed(), resumed("-m", "cart")] == [0, 6, 6]
    assert [
        resumed("--seed", 1),
        resumed("--set", "confidence=0.1"),
        resumed("--step", "fill"),
        resumed("--ignore", "sex"),
    ] == [0] * 4
    Path("edited.csv").write_text(Path(penguins).read_text().replace("39.1", "39.2", 1))
    assert resumed(file="edited.csv") == 0
    monkeypatch.setattr("orepan.storage.finished.code_digest", lambda: "another version")
    assert resumed() == 0


def start(*arguments):
    command = [sys.executable, "-m", "orepan", *map(str, arguments), "--json"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def wait_for_some_results(folder):
    for _ in range(6_000):
        with (
            suppress(sqlite3.Error),
            closing(sqlite3.connect(f"file:{folder}/finished.sqlite?mode=ro", uri=True)) as store,
        ):
            if store.execute("SELECT count(*) FROM finished").fetchone()[0] >= 4:
                return
        time.sleep(0.02)
    pytest.fail("nothing finished")


@pytest.mark.no_cover
def test_every_way_of_running_and_of_being_killed_gives_the_same(cli, penguins, cluster, timeless):
    serial = timeless(cli.json(*LONG, "--jobs", 1, "-o", "serial"))
    dask = ("--scheduler", cluster.scheduler_address)
    for name, how in {"threads": ("--scheduler", "threads", "--jobs", 2), "processes": ("--jobs", 2)}.items():
        assert timeless(cli.json(*LONG, *how, "-o", name)) == serial

    with Client(cluster, set_as_default=False) as client, start(*LONG, *dask, "-o", "worker") as run:
        victim = min(client.run(os.getpid).values())
        wait_for_some_results("worker")
        os.kill(victim, signal.SIGKILL)
        assert run.poll() is None
        assert timeless(json.loads(run.communicate()[0])) == serial

    with start(*LONG, *dask, "-o", "killed") as run:
        wait_for_some_results("killed")
        run.kill()
    again = cli.json(*LONG, *dask, "-o", "killed")
    assert 0 < again["resumed"] < 8 * 24
    assert timeless(again) == serial


def test_a_local_cluster_listens_on_loopback_only():
    others = set(psutil.Process().children())
    with workers("local", 1) as pool:
        results = dict(pool.run([Job(divmod, 7, (n,)) for n in (2, 0)]))
        family = {psutil.Process(), *psutil.Process().children()} - others
        listening = {own.laddr.ip for process in family for own in process.net_connections() if own.status == "LISTEN"}
    assert listening == {"127.0.0.1"}
    assert (results[0], type(results[1])) == ((3, 1), Failure)


def test_one_split_claims_no_test(cli, penguins):
    by_island = ("--group", "island", "--hold-out", "5%", "--repeats", 1)
    found = cli.json("compare", penguins, "-t", "sex", "--method", "c45,cart", *by_island)
    said = " ".join(finding["text"] for finding in found["findings"])
    assert found["tables"][0]["design"] in {f"holding out {n / 333:.0%}" for n in (47, 123, 163)}
    assert "cannot tell a difference from luck" in said
    assert "t-test" not in said
