"""Signing in and out, and setting the password."""

from typing import Annotated

from fastapi import APIRouter, Form, Request
from fastapi.responses import HTMLResponse, JSONResponse, Response

from seedscope.web.access import SESSION_S, SHORTEST_PASSWORD
from seedscope.web.guard import SESSION_COOKIE
from seedscope.web.visit import PAGES

router = APIRouter(prefix="/sign-in")

Secret = Annotated[str, Form(max_length=200)]


@router.get("")
def page(request: Request, change: bool = False) -> Response:
    first = not request.app.state.access.has_password
    template = PAGES.get_template("signin.html")
    return HTMLResponse(template.render(first=first, change=change or first, shortest=SHORTEST_PASSWORD))


@router.post("")
def sign_in(request: Request, password: Secret) -> Response:
    return _with_session(request.app.state.access.sign_in(password, client=_client(request)))


@router.post("/password")
def set_password(request: Request, code: Secret, password: Secret) -> Response:
    return _with_session(request.app.state.access.set_password(password, proof=code, client=_client(request)))


@router.post("/out")
def sign_out() -> Response:
    return _with_session("")


def _client(request: Request) -> str:
    return request.client.host if request.client else ""


def _with_session(session: str) -> Response:
    response = JSONResponse({"go": "/"})
    response.set_cookie(SESSION_COOKIE, session, SESSION_S if session else 0, secure=True, httponly=True)
    return response
