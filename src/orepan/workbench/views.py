"""What the pages share: templates, forms, and the answers to a request."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial, wraps
from typing import Annotated, Any
from urllib.parse import quote, urlsplit

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader
from starlette.datastructures import QueryParams

from orepan.rendering.html import environment
from orepan.workbench.forms import fields_of, listed
from orepan.workbench.guard import MOST_UPLOAD_BYTES
from orepan.workbench.jobs import Jobs
from orepan.workbench.project import Project
from orepan.workbench.state import State, file_of, name_of
from orepan.workbench.tasks import Tasks
from orepan.workbench.wording import form_field, reworded, sentence, without_options

# A report brings its own policy. In the sandbox it cannot reach the workbench.
_REPORT_POLICY = "sandbox allow-scripts; frame-ancestors 'self'"
_MOMENT = 0.12  # seconds that a page may take before its progress is shown


@cache
def _templates() -> Environment:
    pages = environment(PackageLoader("orepan.workbench"))
    pages.globals.update(face=form_field)
    pages.filters.update(
        file_name=name_of,
        file_of=file_of,
        without_options=without_options,
        sentence=sentence,
    )
    return pages


def compile_templates() -> None:
    for name in PackageLoader("orepan.workbench").list_templates():
        _templates().get_template(name)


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

    @property
    def tasks(self) -> Tasks:
        return self.request.app.state.tasks

    def shown(self) -> State:
        """The state of the page that asks for a part of itself, or for a download."""
        return self.project.shown(self.form.get("revision"))

    def came_from(self) -> str:
        """The page of ours that the request was made on."""
        referrer = urlsplit(self.request.headers.get("referer", ""))
        is_ours = referrer.netloc == self.request.headers.get("host") and referrer.path[1:2].isalpha()
        return f"{referrer.path}?{referrer.query}".removesuffix("?") if is_ours else "/data"

    def state(self) -> State:
        """The state that the form was made for."""
        return self.project.current(self.form.get("revision", ""))

    def page(self, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
        state = values.pop("state", None) or self.project.state
        shared = {"state": state, "path": self.request.url.path, "most_bytes": MOST_UPLOAD_BYTES}
        shared["shown"] = secrets.token_hex(8)  # It tells this showing of the page from any other.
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
            text = listed(values) if field.picks else "".join(values).strip()
            if text and text != field.usual:
                found[field.name] = text
        return found


async def _visit(request: Request) -> Visit:
    return Visit(request, QueryParams(await request.body()) if request.method == "POST" else request.query_params)


Asked = Annotated[Visit, Depends(_visit)]


Route = Callable[..., Response]


def patient(doing: str) -> Callable[[Route], Route]:
    """For a route that may take long, and can then be cancelled.

    A browser that waits for a whole page is shown the progress, and asks again. A script shows that by itself.
    """

    def decorate(route: Route) -> Route:
        @wraps(route)
        def answer(visit: Visit, **parameters: Any) -> Response:
            headers = visit.request.headers
            is_page = headers.get("sec-fetch-dest") == "document" and visit.request.method == "GET"
            key = f"{visit.project.state.revision} {visit.request.url}" if is_page else None
            task = visit.tasks.start(partial(route, visit, **parameters), headers.get("x-task"), key)
            if is_page and not task.ended.wait(_MOMENT):
                return visit.page("waiting.html", doing=doing, task=task.name)
            return visit.tasks.result(task)

        return answer

    return decorate


def refusal(request: Request, message: str, status: int) -> Response:
    """Above the page that asked, whose form then stays as it was; or as a page of its own."""
    visit = Visit(request, QueryParams())
    if "hx-request" not in request.headers:
        return visit.page("refusal.html", status, message=message, back=visit.came_from())
    response = visit.page("message.html", message=message)
    response.headers.update({"HX-Retarget": "#message", "HX-Reswap": "innerHTML"})
    return response


def download(content: bytes | str, name: str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    return Response(content, media_type="application/octet-stream", headers={"Content-Disposition": disposition})


def report(page: str) -> Response:
    return HTMLResponse(reworded(page), headers={"Content-Security-Policy": _REPORT_POLICY})
