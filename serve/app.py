"""The HTTP application, and running it."""

import asyncio
import logging
import os
import re
import signal
import socket
import sqlite3
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

import httpx2
import uvicorn
from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, RedirectResponse
from fastapi_offline import FastAPIOffline
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from haggler.configs.errors import InputError
from haggler.serve.routes import counterpart, operator
from haggler.serve.service import Service
from haggler.serve.store import digest
from haggler.serve.transaction import Refusal
from haggler.serve.webhooks import Announcer

MAX_BODY_BYTES = 32 * 1024
TICK_SECONDS = 0.25  # between looks for announcements and expiries that are due
TOKEN_VARIABLE = "HAGGLER_TOKEN"
MIN_TOKEN_CHARACTERS = 16
DESCRIPTION = """A player proposes each move, and a guard decides.

1. **Authorize** with the operator's token, and open a negotiation.
2. Post a bid to one of its channels: a `price`, or `terms` with a value for each issue. The answer holds the next move.
3. Bid again, or accept the offer by its id.

Prices are real money, in the catalogue's currency."""
_PAGES = Path(__file__).with_name("pages")
_ORIGIN = re.compile(r"https?://[a-z0-9-]+(?:\.[a-z0-9-]+)*(?::[0-9]{1,5})?")
logger = logging.getLogger(__name__)


def operator_token() -> str:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if len(token) < MIN_TOKEN_CHARACTERS or not (token.isascii() and token.isprintable()):
        raise InputError(
            f"set {TOKEN_VARIABLE} to the operator's secret, of {MIN_TOKEN_CHARACTERS} or more ASCII characters, "
            f"as in: export {TOKEN_VARIABLE}=$(openssl rand -hex 32)"
        )
    return token


def checked_origin(text: str) -> str:
    if not _ORIGIN.fullmatch(origin := text.strip().lower().removesuffix("/")):
        raise InputError(f"--origin: {text!r} is not a scheme and a host with no path, such as https://shop.example")
    return origin


def create_app(
    service: Service, token: str, origins: Sequence[str] = (), announcer: Announcer | None = None
) -> FastAPI:
    """`origins` are the sites that may show the chat in a frame."""
    # The operator types a token into the docs page, so its scripts had better come from here than from a CDN.
    app: FastAPI = FastAPIOffline(
        title="Haggler",
        version=version("haggler"),
        description=DESCRIPTION,
        redoc_url=None,
        lifespan=lambda _: _in_the_background(service, announcer),
    )
    app.state.service, app.state.operator_digest = service, digest(token)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY_BYTES)
    for router in (operator, counterpart, _pages(origins)):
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


def _pages(origins: Sequence[str]) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    def page(name: str, framed_by: Sequence[str] = ()) -> FileResponse:
        # Customers' words are shown beside the operator's token, so nothing inline or from elsewhere may run.
        ancestors = " ".join(framed_by) or "'none'"
        policy = f"default-src 'self'; img-src data:; frame-ancestors {ancestors}; form-action 'none'"
        media_type = {"html": "text/html", "css": "text/css", "js": "text/javascript"}[name.partition(".")[2]]
        headers = {"Content-Security-Policy": policy, "Cache-Control": "no-cache"}
        return FileResponse(_PAGES / name, media_type=media_type, headers=headers)

    @router.get("/operator")
    async def operator_page() -> FileResponse:
        return page("operator.html")

    @router.get("/chat")
    async def chat_page() -> FileResponse:
        return page("chat.html", origins)

    @router.get("/widget.js")
    async def widget() -> FileResponse:
        return page("widget.js")

    @router.get("/pages/{name}")
    async def asset(name: Literal["page.css", "page.js", "operator.js", "chat.js"]) -> FileResponse:
        return page(name)

    return router


@asynccontextmanager
async def _in_the_background(service: Service, announcer: Announcer | None) -> AsyncIterator[None]:
    async def expire() -> None:
        if await service.read(lambda store: store.overdue(service.clock())):
            await service.transact(service.expire_deals)

    async with AsyncExitStack() as stack:
        jobs: list[Callable[[], Awaitable[None]]] = [expire]
        if announcer:
            jobs.append(partial(announcer.send_due, service, await stack.enter_async_context(httpx2.AsyncClient())))
        for job in jobs:
            stack.callback(asyncio.create_task(_repeat(job)).cancel)
        yield


async def _repeat(job: Callable[[], Awaitable[None]]) -> None:
    while True:
        await asyncio.sleep(TICK_SECONDS)
        try:
            await job()
        except Exception as error:  # what is due stays in the database, so the next round takes it up
            logger.warning("A background job failed, and will be tried again: %s: %s", type(error).__name__, error)
            await asyncio.sleep(5)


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
