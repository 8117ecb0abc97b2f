"""The checks that every request passes, and the headers that every response gets."""

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from faultsift.web.access import Access
from faultsift.web.refusals import refuse

MEGABYTE = 10**6

_UPLOAD_PATHS = ("/api/pools", "/api/uploads")
_HEADERS = {
    # Plotly writes its own styles.
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; media-src 'self' data:; "
    "object-src 'none'; style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    """Middleware that refuses foreign hosts and origins, a missing token, and a body that is too large."""

    def __init__(self, app: ASGIApp, access: Access, upload_limit: int) -> None:
        self._app, self._access, self._upload_limit = app, access, upload_limit

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, received = Request(scope), 0

        async def counting() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            self._check_size(request, received)
            return message

        async def heading(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            self._check_source(request)
            response = self._sign_in(request)
            if (declared := request.headers.get("content-length", "")).isdecimal():
                self._check_size(request, float(declared))
        except HTTPException as error:
            response = refuse(request, error.status_code, error.detail, error.headers)
        return await (response or self._app)(scope, counting, heading)

    def _check_source(self, request: Request) -> None:
        host = request.headers.get("host", "").lower()
        if not self._access.knows(host):
            raise HTTPException(
                403, "This server does not answer to that host name. If it should, give it --allow-host NAME."
            )
        origin = request.headers.get("origin")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            raise HTTPException(403, "Requests from other sites are refused. Use the app's own pages.")

    def _sign_in(self, request: Request) -> Response | None:
        """A token in the address moves to a cookie, so that it is not left on the screen."""
        if self._access.token is None or request.scope["path"].startswith("/static/"):
            return None
        port = request.headers["host"].rpartition("]")[2].partition(":")[2]
        cookie = f"faultsift-{port}"  # a host's ports share their cookies
        if request.method == "GET" and self._access.admits(request.query_params.get("token")):
            response = RedirectResponse("/", 303)
            response.set_cookie(cookie, self._access.token, httponly=True, samesite="lax")
            return response
        bearer = request.headers.get("authorization", "").rpartition(" ")[2]
        if not self._access.admits(bearer or request.cookies.get(cookie)):
            raise HTTPException(
                401,
                "This server needs its token. Open the address that it printed when it started.",
                {"WWW-Authenticate": "Bearer"},
            )
        return None

    def _check_size(self, request: Request, size: float) -> None:
        if request.scope["path"] not in _UPLOAD_PATHS:
            if size > MEGABYTE:
                raise HTTPException(413, "A request may hold at most 1 MB. Send it in parts.")
        elif size > self._upload_limit:
            raise HTTPException(413, too_large(self._upload_limit))


def too_large(upload_limit: int) -> str:
    return (
        f"An upload may hold at most {upload_limit / MEGABYTE:,g} MB. "
        "Start the server on the file itself, with: faultsift serve FILE"
    )
