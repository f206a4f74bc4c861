"""What the pages share: templates, forms, and the answers to a request."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader
from starlette.datastructures import QueryParams

from orepan._settings import Setting, setting_text
from orepan.reports.html import environment
from orepan.workbench.guard import MOST_UPLOAD_BYTES
from orepan.workbench.jobs import Jobs
from orepan.workbench.project import Project, State
from orepan.workbench.wording import sentence, without_options

# A report brings its own policy. In the sandbox it cannot reach the workbench.
_REPORT_POLICY = "sandbox allow-scripts; frame-ancestors 'self'"
_HIDDEN = ("random_state", "n_jobs", "task")


@cache
def _templates() -> Environment:
    pages = environment(ChoiceLoader([PackageLoader("orepan.workbench"), PackageLoader("orepan.reports")]))
    pages.filters.update(
        file_name=lambda name: PurePosixPath(name).name,
        tail=lambda row, n: row[-n:],
        without_options=without_options,
        sentence=sentence,
    )
    return pages


@dataclass(frozen=True)
class Visit:
    """A request, with its form if it has one."""

    request: Request
    form: QueryParams

    @property
    def project(self) -> Project:
        return self.request.app.state.project

    @property
    def jobs(self) -> Jobs:
        return self.request.app.state.jobs

    def state(self) -> State:
        """The state that the form was made for."""
        return self.project.current(self.form.get("revision", ""))

    def page(self, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
        state = values.pop("state", None) or self.project.state
        shared = {"state": state, "path": self.request.url.path, "most_bytes": MOST_UPLOAD_BYTES}
        return HTMLResponse(_templates().get_template(template).render(shared | values), status)

    def go(self, address: str) -> Response:
        if "hx-request" in self.request.headers:
            return Response(headers={"HX-Redirect": address})
        return RedirectResponse(address, 303)

    def settings(self, template: Any, prefix: str = "set.") -> dict[str, str]:
        """Those in the form that differ from the estimator's own."""
        found = {}
        for field in fields_of(template):
            values = [own for own in self.form.getlist(prefix + field["name"]) if own.strip()]
            text = ",".join('"' + own.replace('"', '""') + '"' if "," in own or '"' in own else own for own in values)
            text = text if field["picks"] else "".join(values).strip()
            if text and text != field["usual"]:
                found[field["name"]] = text
        return found


async def _visit(request: Request) -> Visit:
    return Visit(request, QueryParams(await request.body()) if request.method == "POST" else request.query_params)


Asked = Annotated[Visit, Depends(_visit)]


def refusal(request: Request, message: str, status: int) -> Response:
    """Above the page that asked, whose form then stays as it was; or as a page of its own."""
    visit = Visit(request, QueryParams())
    if "hx-request" not in request.headers:
        return visit.page("refusal.html", status, message=message)
    response = visit.page("message.html", message=message)
    response.headers.update({"HX-Retarget": "#message", "HX-Reswap": "innerHTML"})
    return response


def fields_of(template: Any, given: dict[str, str] | None = None) -> list[dict[str, Any]]:
    """A form's fields, from an estimator's settings."""
    settings: Iterable[Setting] = getattr(template, "settings", ())
    return [_field(own, getattr(template, own.name), given or {}) for own in settings if own.name not in _HIDDEN]


def _field(setting: Setting, default: Any, given: dict[str, str]) -> dict[str, Any]:
    usual = "" if default is None else setting_text(default)
    closed = setting.kind is None and not setting.many
    return {
        "name": setting.name,
        "label": setting.name.replace("_", " ").capitalize(),
        "help": setting.help,
        "allowed": setting.allowed,
        "usual": usual,
        "value": given.get(setting.name, usual),
        "options": ["true", "false"] if setting.kind is bool else list(map(setting_text, setting.choices)) * closed,
        "picks": setting.name in ("columns", "by") and setting.kind is str,
        "notches": _notches(setting, default),
    }


def _notches(setting: Setting, default: Any) -> list[str]:
    """The stops of a slider: round numbers that the setting allows, and not so large that they take long."""
    if setting.kind not in (int, float) or setting.many:
        return []
    fine = [0, 0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.7]
    stops: list[float] = [*fine * (setting.kind is float), 0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 30, 50, 100, 200]
    usual = [default] if isinstance(default, int | float) else []
    top = 0.7 if setting.name == "keep" else max(10 * usual[0], 20 if setting.kind is int else 0.1) if usual else 30
    allowed = {
        stop for stop in stops if setting.low <= stop <= min(setting.high, top) and (stop or setting.name != "keep")
    }
    numbers = [setting_text(default if [stop] == usual else stop) for stop in sorted({*allowed, *usual})]
    return [*numbers, *([""] if default is None else [default] if isinstance(default, str) else [])]


def download(content: bytes | str, name: str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    return Response(content, media_type="application/octet-stream", headers={"Content-Disposition": disposition})


def report(page: str) -> Response:
    return HTMLResponse(page, headers={"Content-Security-Policy": _REPORT_POLICY})
