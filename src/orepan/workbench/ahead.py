"""While no page is waiting, prepare what the next ones will need."""

import time
from contextlib import suppress

from orepan._jit.ahead import compile_all_in_background
from orepan.commands.playground.work import play, shape
from orepan.errors import OrepanError
from orepan.workbench import tables
from orepan.workbench.pages.lab import grow_ahead
from orepan.workbench.project import Project
from orepan.workbench.tasks import Tasks
from orepan.workbench.views import compile_templates

_PAUSE = 0.2  # seconds
# Nobody can cancel this work, so it is done only where it is short.
_MOST_BYTES = 2**24
_MOST_CELLS = 4_000_000


def look_ahead(project: Project, tasks: Tasks) -> None:
    """It never returns."""
    compile_templates()
    compile_all_in_background()
    play(shape("whirl", 50, 0), "knn", {}, "cnn", {})  # It loads kernels.
    seen = None
    while True:
        time.sleep(_PAUSE)
        state = project.state
        if state is seen or not tasks.are_idle:
            continue
        seen = state
        with suppress(OrepanError, OSError, MemoryError):  # The page will say what is wrong.
            file, reading, _ = tables.question(project, state)
            if (
                project.path(file).stat().st_size <= _MOST_BYTES
                and tables.table(file, reading).frame.size <= _MOST_CELLS
            ):
                grow_ahead(project, state)
