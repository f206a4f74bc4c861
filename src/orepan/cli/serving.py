"""The command that opens the workbench."""

from pathlib import Path
from typing import Annotated

import typer

from orepan.cli.options import option
from orepan.errors import OrepanError

_EXTRA = ("fastapi", "starlette", "uvicorn")


def serve(
    project: Annotated[Path, typer.Argument(metavar="DIR", help="The folder that keeps your work.")] = Path(
        "orepan-project"
    ),
    port: Annotated[
        int, option(metavar="N", help="Any free one by default.", min=0, max=65_535, show_default=False)
    ] = 0,
    browser: Annotated[bool, option("--browser/--no-browser", help="Open a browser.")] = True,
) -> None:
    """Do all of this in the browser. It needs no internet, and only you can reach it."""
    try:
        from orepan.workbench.server import serve
    except ModuleNotFoundError as error:
        if error.name not in _EXTRA:
            raise
        raise OrepanError("The workbench needs more packages. Install them with: pip install 'orepan[web]'") from None
    serve(project, port, browser)
