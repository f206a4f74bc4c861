"""What the pages share: templates, forms, and the answers to a request."""

from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader
from starlette.datastructures import QueryParams

from orepan.rendering.html import environment
from orepan.workbench.forms import fields_of
from orepan.workbench.guard import MOST_UPLOAD_BYTES
from orepan.workbench.jobs import Jobs
from orepan.workbench.project import Project, State
from orepan.workbench.wording import form_field, sentence, without_options

# A report brings its own policy. In the sandbox it cannot reach the workbench.
_REPORT_POLICY = "sandbox allow-scripts; frame-ancestors 'self'"


@cache
def _templates() -> Environment:
    pages = environment(PackageLoader("orepan.workbench"))
    pages.globals.update(face=form_field)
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
            values = [own for own in self.form.getlist(prefix + field.name) if own.strip()]
            text = ",".join('"' + own.replace('"', '""') + '"' if "," in own or '"' in own else own for own in values)
            text = text if field.picks else "".join(values).strip()
            if text and text != field.usual:
                found[field.name] = text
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


def download(content: bytes | str, name: str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    return Response(content, media_type="application/octet-stream", headers={"Content-Disposition": disposition})


def report(page: str) -> Response:
    return HTMLResponse(page, headers={"Content-Security-Policy": _REPORT_POLICY})
