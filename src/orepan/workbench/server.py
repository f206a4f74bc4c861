"""Put the pages together, and serve them on the loopback interface."""

import secrets
import socket
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from orepan._files import at_home
from orepan.errors import OUT_OF_MEMORY, OrepanError
from orepan.formatting import printable
from orepan.rendering.html import shared_file
from orepan.workbench.ahead import look_ahead
from orepan.workbench.guard import Guard
from orepan.workbench.jobs import Jobs
from orepan.workbench.pages import answers, changes, data, lab, model, playground, prepare, runs, uploads
from orepan.workbench.project import Project
from orepan.workbench.tasks import Tasks
from orepan.workbench.views import refusal

SCREENS = (data, uploads, prepare, model, runs, answers, lab, playground, changes)
_LAST_PORT = ".port"


def make_app(project: Project, jobs: Jobs, tasks: Tasks, port: int, token: str) -> Guard:
    app = FastAPI(docs_url=None, redoc_url=None, openapi_url=None)
    app.state.project = project
    app.state.jobs = jobs
    app.state.tasks = tasks
    for page in SCREENS:
        app.include_router(page.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))

    @app.get("/")
    def start() -> Response:
        return RedirectResponse("/data", 303)

    @app.get("/shared/page.css")
    def style() -> Response:
        return Response(shared_file("page.css"), media_type="text/css")

    @app.get("/shared/tree.js")
    def script() -> Response:
        return Response(shared_file("tree.js"), media_type="text/javascript")

    def refuse(request: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            return refusal(request, "There is no such page.", error.status_code)
        known = {MemoryError: OUT_OF_MEMORY, RequestValidationError: "That address is not valid."}
        return refusal(request, known.get(type(error), str(error)), 400)

    for kind in (OrepanError, MemoryError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, refuse)
    app.add_exception_handler(
        Exception,
        lambda request, error: refusal(
            request, "Something went wrong. Your work is safe; the terminal has the details.", 500
        ),
    )
    return Guard(app, port, token)


def _listener(port: int, last_port: Path) -> socket.socket:
    """The port of last time comes first, so that a tab which is still open can save its drawing."""
    with suppress(OSError, ValueError, OverflowError):
        if not port:
            return socket.create_server(("127.0.0.1", int(last_port.read_text())))
    return socket.create_server(("127.0.0.1", port))


@contextmanager
def opened(folder: Path, port: int, looks_ahead: bool = False) -> Iterator[tuple[uvicorn.Server, socket.socket, str]]:
    """A server that is ready to run, its socket, and the address with its token. Port 0 is any free one."""
    try:
        listener = _listener(port, at_home(folder) / _LAST_PORT)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or each answer waits 40 ms for an ACK.
    except OSError as error:
        raise OrepanError(f"Cannot listen on port {port}: {error.strerror}. Name another with --port.") from None
    with listener, Project.opened(folder) as project, Jobs(project) as jobs:
        token = secrets.token_urlsafe(24)
        port = listener.getsockname()[1]
        project.write(_LAST_PORT, port)
        tasks = Tasks(project.lock)
        if looks_ahead:
            Thread(target=look_ahead, args=(project, tasks), daemon=True).start()
        config = uvicorn.Config(
            make_app(project, jobs, tasks, port, token),
            log_level="warning",
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=1,
        )
        yield uvicorn.Server(config), listener, f"http://127.0.0.1:{port}/?token={token}"


def serve(folder: Path, port: int, open_browser: bool) -> None:
    with opened(folder, port, looks_ahead=True) as (server, listener, address):
        print(
            f"The workbench is at {address}\nYour work is kept in {printable(str(folder))}. Ctrl-C stops it.",
            flush=True,
        )
        if open_browser:
            Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        server.run([listener])
