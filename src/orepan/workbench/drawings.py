"""The playground's drawings. Each tab writes its own, and a drawing that is replaced stays."""

import re
import time

from orepan._json import Json
from orepan.errors import OrepanError
from orepan.workbench.project import Project

LATEST = "playground.json"
_FOLDER = "drawings"
_MOST_SHAPES = 20  # that nobody has drawn on; they can be made again


def _file(name: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{1,32}", name):
        raise OrepanError("There is no such drawing.")
    return f"{_FOLDER}/{name}.json"


def load(project: Project, name: str | None) -> Json:
    """That one, or else the latest."""
    return (name and project.read(_file(name))) or project.read(LATEST) or {}


def is_drawn(drawing: Json) -> bool:
    """A drawing with no `shape` may be anybody's work."""
    return bool(drawing.get("points")) and not drawing.get("shape")


def save(project: Project, name: str, drawing: Json) -> None:
    with project.lock:
        latest = project.read(LATEST) or {}
        if is_drawn(latest) and "saved" not in latest:  # It has no file of its own yet.
            project.write(_file("0"), latest | {"saved": project.path(LATEST).stat().st_mtime})
        is_new = not project.path(_file(name)).exists()
        for file in (_file(name), LATEST):
            project.write(file, drawing | {"saved": time.time()})
        if is_new:
            for old in [own for own, stored in _all(project).items() if not is_drawn(stored)][_MOST_SHAPES:]:
                project.path(_file(old)).unlink()


def drawn(project: Project) -> dict[str, str]:
    """From each drawing's name to what a list says of it, the newest first."""
    return {
        name: f"{len(stored['points']):,} points, {time.strftime('%d %b %H:%M:%S', time.localtime(stored['saved']))}"
        for name, stored in _all(project).items()
        if is_drawn(stored)
    }


def _all(project: Project) -> dict[str, Json]:
    stored = {path.stem: project.read(_file(path.stem)) for path in project.path(_FOLDER).glob("[0-9a-f]*.json")}
    return dict(sorted(stored.items(), key=lambda item: -item[1]["saved"]))
