"""Lets in only the browser that was given the token, and only from the workbench's own pages."""

from dataclasses import dataclass
from secrets import compare_digest

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_UPLOAD_BYTES = 2**30
MOST_FORM_BYTES = 2**21
UPLOADS = "/files"
_PORT_OF_HTTP = 80  # A browser leaves it out of the host.

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Guard:
    app: ASGIApp
    port: int
    token: str

    @property
    def _cookie(self) -> str:
        return f"orepan-{self.port}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        await (self._intercept(Request(scope)) or self.app)(scope, receive, with_headers)

    def _intercept(self, request: Request) -> Response | None:
        headers = request.headers
        reads = request.method in ("GET", "HEAD")
        ports = (f":{self.port}", "") if self.port == _PORT_OF_HTTP else (f":{self.port}",)
        if (host := headers.get("host")) not in [name + port for name in ("127.0.0.1", "localhost") for port in ports]:
            return PlainTextResponse("The workbench answers only at 127.0.0.1 and localhost.", 403)
        # Another port of this machine is the same site to a cookie, so the browser's word on the sender counts too.
        foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site") and "token" not in request.query_params
        if headers.get("origin") not in (None, f"http://{host}") or (
            foreign and not (reads and headers.get("sec-fetch-dest") == "document")
        ):
            return PlainTextResponse("The workbench takes requests from its own pages only.", 403)
        given = request.query_params.get("token") or request.cookies.get(self._cookie, "")
        if not compare_digest(given.encode(errors="replace"), self.token.encode()):
            return PlainTextResponse("Open the address that `orepan serve` printed, with its token.", 403)
        if request.url.path == "/" and "token" in request.query_params:
            response = RedirectResponse("/data", 303)
            response.set_cookie(self._cookie, self.token, httponly=True, samesite="lax")
            return response
        limit = MOST_UPLOAD_BYTES if request.url.path == UPLOADS else MOST_FORM_BYTES
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > limit:
            refusal = f"A request must state its size, and the limit is {limit >> 20:,} MB."
            return PlainTextResponse(f"{refusal} Use the command line for more.", 413)
        return None
