"""Runs, each in a process of its own, so that Cancel works inside a kernel and a crash takes nothing else."""

import logging
import multiprocessing
import os
import signal
import tempfile
import time
from contextlib import suppress
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import Any, Self

import psutil

from orepan._files import replacing
from orepan._jit.ahead import start_numba
from orepan._json import Json
from orepan.additive.forms import CardForm
from orepan.commands import recipes
from orepan.commands.mine.result import MineResult
from orepan.commands.mine.rivals import SCORECARD
from orepan.commands.shared.context import Context
from orepan.commands.shared.outputs import MODEL, REPORT, Writer, text_writer, write_files
from orepan.commands.shared.result import Reported
from orepan.data.model import form_of
from orepan.errors import OUT_OF_MEMORY, OrepanError
from orepan.rendering.charts import chart
from orepan.workbench.project import RUNS, Project, write_json
from orepan.workbench.wording import form_field

STATUS = "run.json"
EVIDENCE = "evidence.npz"
SIDE_BY_SIDE = "side-by-side.html"
MOST_AT_ONCE = 4
_QUIET_SECONDS = 0.5
_OUTPUTS = {"predict": "predictions.csv", "reduce": "reduced.csv", "edit": MODEL}  # The others take the folder.
_UNFORESEEN = "Something went wrong in it. The terminal has the details."
_LOST = "It stopped before it finished: its process was killed, ran out of memory, or the workbench was closed."


class Jobs:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._running: dict[int, tuple[Any, Any]] = {}
        self._started: dict[tuple[str, str], int] = {}

    def __enter__(self) -> Self:
        self._spare = _start_process()
        return self

    def __exit__(self, *error: object) -> None:
        for process, pipe in (self._spare, *self._running.values()):
            process.kill()
            process.join()
            pipe.close()

    def folder(self, number: int) -> str:
        return f"{RUNS}/{number:04}"

    def numbers(self) -> list[int]:
        """The newest first."""
        found = self.project.path(RUNS).glob(f"[0-9]*/{STATUS}")
        return sorted((int(path.parent.name) for path in found if path.parent.name.isdecimal()), reverse=True)

    def _is_running(self, number: int) -> bool:
        with self.project.lock:
            return number in self._running and self._running[number][0].is_alive()

    def status(self, number: int) -> Json:
        """Its `state` is running, done, failed or cancelled."""
        alive = self._is_running(number)
        if (status := self.project.read(f"{self.folder(number)}/{STATUS}")) is None:
            raise OrepanError(f"There is no run {number}.")
        lost = {"state": "failed", "message": _LOST} if status["state"] == "running" and not alive else {}
        return status | lost | {"number": number}

    def recipe(self, number: int) -> recipes.Recipe:
        recipe = recipes.read_recipe(self.project.path(f"{self.folder(number)}/{recipes.NAME}"))
        return recipe.moved(lambda path: self.project.path(path.absolute()))

    def start(self, recipe: recipes.Recipe, about: Json, page: str) -> int:
        """One showing of a `page` starts the same run only once, however often its button is clicked."""
        with self.project.lock:
            click = (page, recipe.text(None))
            if page and click in self._started:
                return self._started[click]
            self._check_room()
            taken = [int(path.name) for path in self.project.path(RUNS).glob("[0-9]*") if path.name.isdecimal()]
            folder = self.project.path(self.folder(number := max(taken, default=0) + 1))
            with replacing(folder / recipes.NAME) as (temporary,):
                temporary.write_text(recipe.text(folder), encoding="utf-8")
            self._launch(number, {"command": recipe.command} | about)
            self._started[click] = number
        return number

    def retry(self, number: int) -> None:
        with self.project.lock:
            if (status := self.status(number))["state"] in ("failed", "cancelled"):
                self._check_room()
                self._launch(
                    number, {key: status[key] for key in ("command", "title", "detail", "cost") if key in status}
                )

    def _check_room(self) -> None:
        if sum(self.status(number)["state"] == "running" for number in self._running) >= MOST_AT_ONCE:
            raise OrepanError(f"{MOST_AT_ONCE} runs are under way. Wait for one, or cancel it.")

    def _launch(self, number: int, about: Json) -> None:
        recipe = self.recipe(number)
        folder = self.project.path(self.folder(number))
        write_json(folder / STATUS, about | {"state": "running", "task": "Starting", "share": None})
        self._running[number] = self._spare if self._spare[0].is_alive() else _start_process()
        relative = recipe.moved(lambda path: path.relative_to(self.project.folder))
        self._running[number][1].send((relative, self.project.folder, folder, about))
        self._spare = _start_process()

    def cancel(self, number: int) -> None:
        with self.project.lock:
            if self.status(number)["state"] != "running":
                return
            process = self._running[number][0]
            with suppress(psutil.Error):
                for own in [*psutil.Process(process.pid).children(recursive=True), process]:
                    own.kill()
            process.kill()
            process.join()
            if (status := self.project.read(name := f"{self.folder(number)}/{STATUS}"))["state"] == "running":
                self.project.write(name, status | {"state": "cancelled", "message": "You cancelled it."})


def _start_process() -> tuple[Any, Any]:
    """One is started ahead of need, as its imports take seconds."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    (process := context.Process(target=_work, args=(theirs,))).start()
    theirs.close()
    with suppress(psutil.Error):  # Pages come before it, and the compiling in the background after it.
        psutil.Process(process.pid).nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))
    return process, ours


def _work(pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    import_module("orepan.commands.mine.work")
    try:
        if not pipe.poll(_QUIET_SECONDS):  # The run before it has had the cores, and no other is waiting.
            _rehearse()
        recipe, project, folder, about = pipe.recv()
    except EOFError:
        return
    Thread(target=_end_with, args=(pipe,), daemon=True).start()
    os.chdir(project)
    tempfile.tempdir = str(folder)
    write_json(folder / STATUS, about | _outcome(recipe, folder, about))


def _rehearse() -> None:
    """Load what nearly every run needs: Numba's runtime, Matplotlib with its fonts, and boosting."""
    start_numba()
    chart(lambda axes: axes.plot([0, 1]))
    import_module("sklearn.ensemble")


def _outcome(recipe: recipes.Recipe, folder: Path, about: Json) -> Json:
    told: dict[str, float] = {}

    def progress(task: str, done: int, total: int) -> None:
        if task not in told or time.monotonic() - told[task] > 0.25:
            write_json(
                folder / STATUS,
                about | {"state": "running", "task": task, "share": done / total if total > 1 else None},
            )
            told[task] = time.monotonic()

    try:
        output = folder / _OUTPUTS.get(recipe.command, "")
        result = recipe.run(Context(output=output, progress=progress, face=form_field))
        files = {role: path.name for role, path in result.files.items()}
        if isinstance(result, Reported) and "report" not in files:
            write_files({"report": folder / REPORT}, {"report": text_writer(result.to_html())})
            files["report"] = REPORT
        done = {"state": "done", "files": files, "seconds": result.seconds, **asdict(result.brief())}
        return done | (_extras(result, folder) if isinstance(result, MineResult) else {})
    except (OrepanError, MemoryError) as error:
        return {"state": "failed", "message": str(error) or OUT_OF_MEMORY}
    except Exception:
        logging.getLogger("orepan").exception("A run failed.")
        return {"state": "failed", "message": _UNFORESEEN}


def _extras(result: MineResult, folder: Path) -> Json:
    """Keep what the pages of the run need beside its files, and say which pages it has."""
    evidence = result.evidence
    assert evidence is not None
    writers: dict[str, Writer] = {EVIDENCE: evidence.save}
    if page := result.side_by_side():
        writers[SIDE_BY_SIDE] = text_writer(page)
    write_files({name: folder / name for name in writers}, writers)
    is_card = "model" in result.files and isinstance(form_of(result.model), CardForm)
    return {
        "extras": list(writers),
        "target": result.overview.target,
        "card": "model" if is_card else "scorecard" if result.card else None,
        "use_scorecard": result.comparison is not None and result.comparison.use == SCORECARD,
        "decides": bool(evidence.held_out),
        "has_segments": len(evidence.segments) > 1,
    }


def _end_with(pipe: Any) -> None:
    """The pipe closes when the workbench ends, however it does."""
    with suppress(EOFError, OSError):
        pipe.recv()
    os._exit(1)
