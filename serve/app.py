"""The HTTP application, and running it."""

import logging
import os
import signal
import socket
import sqlite3
import sys
from importlib.metadata import version
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi_offline import FastAPIOffline
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from haggler.configs.errors import InputError
from haggler.serve.routes import counterpart, operator, pages
from haggler.serve.service import Service
from haggler.serve.store import digest
from haggler.serve.transaction import Refusal

MAX_BODY_BYTES = 32 * 1024
TOKEN_VARIABLE = "HAGGLER_TOKEN"
MIN_TOKEN_CHARACTERS = 16
DESCRIPTION = """A player proposes each move, and a guard decides.

1. **Authorize** with the operator's token, and open a negotiation.
2. Post a bid to one of its channels: a `price`, or `terms` with a value for each issue. The answer holds the next move.
3. Bid again, or accept the offer by its id.

Prices are real money, in the catalogue's currency."""
logger = logging.getLogger(__name__)


def operator_token() -> str:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if len(token) < MIN_TOKEN_CHARACTERS or not (token.isascii() and token.isprintable()):
        raise InputError(
            f"set {TOKEN_VARIABLE} to the operator's secret, of {MIN_TOKEN_CHARACTERS} or more ASCII characters, "
            f"as in: export {TOKEN_VARIABLE}=$(openssl rand -hex 32)"
        )
    return token


def create_app(service: Service, token: str) -> FastAPI:
    # The operator types a token into the docs page, so its scripts had better come from here than from a CDN.
    app: FastAPI = FastAPIOffline(title="Haggler", version=version("haggler"), description=DESCRIPTION, redoc_url=None)
    app.state.service, app.state.operator_digest = service, digest(token)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY_BYTES)
    for router in (operator, counterpart, pages):
        app.include_router(router)

    @app.get("/", include_in_schema=False)
    async def home() -> RedirectResponse:
        return RedirectResponse("docs")

    @app.get("/health", tags=["Anyone"])
    async def health() -> dict[str, bool]:
        return {"ok": True}

    @app.exception_handler(Refusal)
    async def refused(_: Request, error: Refusal) -> JSONResponse:
        return _problem(error.status, str(error), {"WWW-Authenticate": "Bearer"} if error.status == 401 else None)

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> JSONResponse:
        """FastAPI's own answer repeats the input, and fails on any that JSON cannot hold."""
        if isinstance(error.body, bytes):
            return _problem(415, "Send the body as JSON, with the header `Content-Type: application/json`.")
        return _problem(422, "; ".join(map(_finding, error.errors()[:10])))

    @app.exception_handler(sqlite3.DatabaseError)
    async def unavailable(_: Request, error: sqlite3.DatabaseError) -> JSONResponse:
        logger.warning("The database failed: %s", error)
        return _problem(503, "The database is busy, full or damaged. Try again.", {"Retry-After": "1"})

    return app


def _finding(finding: dict[str, Any]) -> str:
    if finding["type"] == "json_invalid":
        return f"The body is not JSON: {finding['ctx']['error']} at character {finding['loc'][-1]}"
    place = ".".join(str(part)[:60] for part in finding["loc"][1:] or finding["loc"])
    return f"{place}: {finding['msg'].removeprefix('Value error, ')}"


def _problem(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status, headers)


def listen(host: str, port: int) -> socket.socket:
    """Takes the port before a model spends time loading. Port 0 is any free one."""
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        cause = "no such host" if isinstance(error, socket.gaierror | UnicodeError) else os.strerror(error.errno or 0)
        raise InputError(f"cannot listen on {host}, port {port}: {cause}; choose another --host or --port") from None
    # asyncio turns off Nagle's algorithm, and so a 40 ms stall in every answer, only on a socket that names TCP.
    return socket.socket(family, kind, protocol, listener.detach())


def run(app: FastAPI, listener: socket.socket, grace: float) -> None:
    """Until Ctrl-C or SIGTERM, after which requests in flight have `grace` seconds to finish."""
    # uvicorn raises the signal again at its end, and by default that would leave the database unclosed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    config = uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=int(grace) + 1)
    uvicorn.Server(config).run([listener])
