"""What every request must pass before a byte of its body is read."""

from collections.abc import Callable
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from seedscope.model.vetting import MAX_BYTES as MODEL_BYTES
from seedscope.web.access import Access
from seedscope.web.pairing import Pairings

SESSION_COOKIE = "__Host-seedscope"
TOKEN_HEADER = "x-request-token"
"""No other site's page can send this header without our leave, which is never given."""

_FORM_BYTES = 1_000_000
_UPLOAD_BYTES = {"/upload": 60_000_000, "/models": MODEL_BYTES, "/device/restore": 64_000_000_000}
_OPEN = ("/static/", "/sign-in", "/api/")
"""To those with no session. The API asks for a token instead."""
_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; "
    "form-action 'self'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}


@dataclass
class Guard:
    app: ASGIApp
    names: list[str]
    """Besides plain addresses. A request for any other name has come through a stranger's DNS."""
    access: Access | None
    """None on loopback."""
    pairings: Pairings
    free_bytes: Callable[[], int]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        refusal = self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        host, path = request.headers.get("host", ""), request.scope["path"]
        if not self._is_ours(host):
            return PlainTextResponse("This is not a name of the instrument. Add it with `--name`.", 421)
        reading = request.method in ("GET", "HEAD")
        if (
            self.access
            and not path.startswith(_OPEN)
            and not self.access.admits(request.cookies.get(SESSION_COOKIE, ""))
        ):
            return RedirectResponse("/sign-in", 303) if reading else _error("You are signed out. Reload the page.", 401)
        needs_token = path.startswith("/api/") and path != "/api/1/pair"
        if needs_token and not self.pairings.holder(request.headers.get("authorization", "")):
            return _error("The token is wrong or was revoked. Pair this workstation again.", 401)
        if reading:
            return None
        origin = request.headers.get("origin", own := f"{request.scope['scheme']}://{host}")
        if origin != own or not 0 < len(request.headers.get(TOKEN_HEADER, "")) <= 64:
            return _error("This request did not come from the instrument's own pages.", 403)
        if "transfer-encoding" in request.headers:
            return _error("The request does not say how long it is.", 411)
        limit = next((limit for ending, limit in _UPLOAD_BYTES.items() if path.endswith(ending)), _FORM_BYTES)
        if (length := int(request.headers.get("content-length", 0))) > limit:
            return _error(f"That is over the limit of {limit // 10**6:,} MB. Send a smaller file.", 413)
        if length > max(self.free_bytes() // 2, _FORM_BYTES):
            return _error("The disk has no room for that. Export finished tests and delete them.", 507)
        return None

    def _is_ours(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self.names or bool(ip_address(name).is_loopback or self.access)
        except ValueError:
            return False


def _error(text: str, status: int) -> Response:
    return JSONResponse({"error": text}, status)
