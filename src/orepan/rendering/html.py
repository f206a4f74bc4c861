"""One offline page for each report."""

from base64 import b64encode
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path

from jinja2 import (
    BaseLoader,
    BytecodeCache,
    ChoiceLoader,
    Environment,
    FileSystemBytecodeCache,
    FileSystemLoader,
    StrictUndefined,
)
from jinja2.bccache import Bucket

import orepan
from orepan.formatting import amounts, count, duration, figure, p_value_text, percent, rounded, signed
from orepan.rendering import section_pictures
from orepan.rendering.charts import colour_of
from orepan.rendering.diagrams import lay_out
from orepan.rendering.effect_pictures import sketches_of
from orepan.rendering.findings import Option

_MARK = b'<meta name="generator" content="orepan'
_TEMPLATES = Path(__file__).with_name("templates")


def environment(loader: BaseLoader) -> Environment:
    """The `loader`'s templates may use the shared ones."""
    pages = Environment(
        loader=ChoiceLoader([loader, FileSystemLoader(_TEMPLATES)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        bytecode_cache=_compiled_templates(),
    )
    pages.filters.update(
        percent=percent,
        p_value=p_value_text,
        rounded=rounded,
        signed=signed,
        counted=count,
        figure=figure,
        amounts=amounts,
        duration=duration,
        grouped="{:,.0f}".format,
    )
    pages.globals.update(
        Option=Option, pictures=section_pictures, lay_out=lay_out, sketches_of=sketches_of, colour_of=colour_of
    )
    return pages


class _CompiledTemplates(FileSystemBytecodeCache):
    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):  # A full disk must not cost the report.
            super().dump_bytecode(bucket)


def _compiled_templates() -> BytecodeCache | None:
    """Compiling a report's templates takes longer than filling them. Jinja keeps them in a folder of the user's own."""
    try:
        return _CompiledTemplates(pattern=f"orepan-{orepan.__version__}-%s.cache")
    except (RuntimeError, OSError):
        return None


@cache
def _environment_of(folder: Path) -> Environment:
    return environment(FileSystemLoader(folder))


def shared_file(name: str) -> str:
    return (_TEMPLATES / name).read_text("utf-8")


def render(template: Path, **values: object) -> str:
    """The page's policy lets it load nothing, and run only its own script."""
    script = "".join(path.read_text("utf-8") for path in sorted(_TEMPLATES.glob("*.js")))
    digest = b64encode(sha256(script.encode()).digest()).decode()
    page = _environment_of(template.parent).get_template(template.name)
    return page.render(values, script=script, digest=digest, version=orepan.__version__)


def is_report(path: Path, command: str | None = None) -> bool:
    """Whether orepan wrote it; with `command`, whether that one did."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(500)
    return _MARK in head and (command is None or f'name="command" content="{command}"'.encode() in head)
