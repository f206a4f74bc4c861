"""One offline page for each report."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import BaseLoader, Environment, PackageLoader, StrictUndefined

import orepan
from orepan.formatting import count, duration, p_value_text, percent, rounded
from orepan.reports.findings import R_SQUARED_IN_TIME
from orepan.reports.trace import amounts, figure

_MARK = b'<meta name="generator" content="orepan'
_TEMPLATES = Path(__file__).with_name("templates")


def environment(loader: BaseLoader) -> Environment:
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    pages.filters.update(
        percent=percent,
        p_value=p_value_text,
        rounded=rounded,
        counted=count,
        figure=figure,
        amounts=amounts,
        duration=duration,
        grouped="{:,.0f}".format,
    )
    pages.globals["r_squared_in_time"] = R_SQUARED_IN_TIME
    return pages


@cache
def _environment() -> Environment:
    return environment(PackageLoader("orepan.reports"))


def shared_file(name: str) -> str:
    return (_TEMPLATES / name).read_text("utf-8")


def render(template: str, summary: dict[str, Any]) -> str:
    """The page's policy lets it load nothing, and run only its own script."""
    script = "".join(path.read_text("utf-8") for path in sorted(_TEMPLATES.glob("*.js")))
    digest = b64encode(sha256(script.encode()).digest()).decode()
    return (
        _environment().get_template(template).render(summary, script=script, digest=digest, version=orepan.__version__)
    )


def is_report(path: Path, command: str | None = None) -> bool:
    """Whether orepan wrote it; with `command`, whether that one did."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(500)
    return _MARK in head and (command is None or f'name="command" content="{command}"'.encode() in head)
