"""Who gets in, what is touched, and what survives."""

import http.client
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import pytest

from orepan import OrepanError
from orepan.workbench import guard
from orepan.workbench.project import Project

TABLE = "x,kind\n" + "".join(f"{n}.5,{'ab'[n > 9]}\n" for n in range(20))
SLOW = {"method": "backprop", "set.n_epochs": "100000"}


def test_who_gets_in(bench, monkeypatch):
    client, port = bench.client, bench.client.base_url.port
    listening = {own.laddr for own in psutil.Process().net_connections() if own.status == "LISTEN"}
    assert [own.ip for own in listening if own.port == port] == ["127.0.0.1"]
    with httpx.Client(base_url=client.base_url, trust_env=False) as stranger:
        paths = ("/", "/data", "/static/workbench.js", "/runs/1/report", "/?token=wrong", "/?token=ž")
        assert {stranger.get(path).status_code for path in paths} == {403}
        assert stranger.post("/data/open", data={"sample": "penguins"}).status_code == 403
    foreign = [
        {"Host": f"example.org:{port}"},
        {"Origin": "http://example.org"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "same-site"},
    ]
    assert {client.post("/data/open", data={"sample": "penguins"}, headers=own).status_code for own in foreign} == {403}
    assert not (bench.folder / "files").exists()

    policy = client.get("/data").headers["Content-Security-Policy"]
    assert "default-src 'none'; script-src 'self'; style-src 'self';" in policy
    assert "unsafe" not in policy
    assert {client.get(path).status_code for path in ("/docs", "/openapi.json")} == {404}

    monkeypatch.setattr(guard, "MOST_UPLOAD_BYTES", 100)
    assert bench.upload("large.csv", TABLE).status_code == 413
    assert bench.upload("endless.csv", iter([b"x"])).status_code == 413


def test_nothing_outside_the_project_is_read_or_written(bench, tmp_path):
    (secret := tmp_path / "secret.csv").write_text("x,word\n0.5,swordfish\n")
    names = [
        "../../evil.csv",
        "..\\..\\evil.csv",
        "/etc/evil.csv",
        "..",
        ".hidden",
        "a\0b.csv",
        "CON",
        "ž" * 300 + ".csv",
        "<script>.csv",
    ]
    assert {bench.upload(name, TABLE).status_code for name in names} == {200}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["project", "secret.csv"]
    assert all(
        len(path.relative_to(bench.folder).parts) == 3 for path in bench.folder.glob("files/**/*") if path.is_file()
    )

    (bench.folder / "files/link").mkdir()
    (bench.folder / "files/link/linked.csv").symlink_to(secret)
    files = [str(secret), "../secret.csv", "files/link/linked.csv"]
    replies = [bench.post("/prepare/steps", step="join", **{"set.file": file, "set.on": "x"}) for file in files]
    replies.append(bench.post("/prepare/steps", step="recode", **{"set.others": f"'\" file={secret}"}))
    replies.append(bench.post("/data/open", file="../secret.csv"))
    assert {reply.status_code for reply in replies} == {400}
    assert "swordfish" not in bench.post("/data/open", file="files/link/linked.csv").text

    connection = http.client.HTTPConnection("127.0.0.1", bench.client.base_url.port)
    for path in (
        "/static/../server.py",
        "/runs/1/files/..%2F..%2F..%2Fsecret.csv",
        "/prepare/download?format=/../../x",
    ):
        connection.request("GET", path, headers={"Cookie": "=".join(next(iter(bench.client.cookies.items())))})
        with connection.getresponse() as reply:
            assert (reply.status in (400, 404), b"swordfish" in reply.read()) == (True, False)
    connection.close()


def test_of_changes_made_at_once_one_wins_whole(bench):
    bench.upload("t.csv", TABLE)
    form = {"revision": json.loads((bench.folder / "project.json").read_text())["revision"], "step": "shuffle"}
    with ThreadPoolExecutor(6) as pool:
        codes = sorted(pool.map(lambda _: bench.client.post("/prepare/steps", data=form).status_code, range(6)))
    assert codes == [200] + [400] * 5
    assert Project(bench.folder).state.work.steps == ["shuffle"]
    with pytest.raises(OrepanError, match="open in another workbench"), Project.opened(bench.folder):
        pass


def test_a_run_that_fails_or_is_killed_says_so_and_can_be_repeated(bench):
    bench.upload("t.csv", TABLE)
    bench.post("/model/cluster", method="kmeans", **{"set.n_clusters": "50"})
    assert "50 clusters cannot be made from 20 rows" in bench.finished(1)
    bench.post("/model/mine", **SLOW)
    while "Fitting" not in bench.client.get("/runs/2/progress").text:
        pass
    for child in psutil.Process().children():
        with suppress(psutil.Error):  # The first run's process may be ending just now.
            if child.cwd() == str(bench.folder):
                child.kill()
    assert "its process was killed" in bench.finished(2)
    assert "Cancel" in bench.post("/runs/2/retry").text
    bench.post("/runs/2/delete")
    assert bench.post("/model/mine", method="cart").url.path == "/runs/3"
    assert "accuracy" in bench.finished(3)


def test_all_is_there_after_a_crash(tmp_path, serving, connecting):
    command = [sys.executable, "-m", "orepan", "serve", str(folder := tmp_path / "project"), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        bench = connecting(server.stdout.readline().split()[-1], folder)
        bench.upload("t.csv", TABLE)
        bench.post("/prepare/steps", step="scale")
        bench.post("/lab/edit?node=0", test="cut")
        bench.post("/model/mine", method="cart")
        bench.finished(1)
        bench.post("/model/mine", **SLOW)
        children = psutil.Process(server.pid).children()
        server.kill()
        bench.client.close()
    psutil.wait_procs(children, 30)
    assert not [own for own in children if own.is_running() and own.status() != "zombie"]
    with serving(folder) as bench:
        assert "Rescaled 1 column" in bench.client.get("/prepare").text
        assert "0:cut" in bench.client.get("/lab").text
        assert "The tree" in bench.client.get("/runs/1/report").text
        assert "stopped before it finished" in bench.finished(2)


def test_a_project_of_format_1_opens_whole_wherever_it_is_moved(tmp_path, serving):
    with serving(shutil.copytree(Path(__file__).with_name("golden"), tmp_path / "moved")) as bench:
        pages = {path: bench.client.get(path).text for path in ("/data", "/prepare", "/lab", "/model", "/playground")}
        assert "you asked for that" in pages["/data"]
        assert "Every key matched" in pages["/prepare"]
        assert "0:humidity" in pages["/lab"]
        assert "1. id3" in pages["/model"]
        assert "[[0.25, 0.5, 0.0], [0.75, 0.5, 1.0]]" in pages["/playground"]
        assert "play = yes" in bench.post("/runs/1/try", **{"cell.0": "overcast"}).text
        assert 'file = "weather.csv"' in bench.client.get("/runs/1/export/recipe").text


def test_another_folder_is_not_taken_for_a_project(cli, write):
    write("mine", "notes.txt")
    assert "holds other files" in cli.refuses("serve", ".", "--no-browser")
