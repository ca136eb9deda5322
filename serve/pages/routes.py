"""Serves the pages and their assets."""

from pathlib import Path
from typing import Literal

from fastapi import APIRouter
from fastapi.responses import FileResponse

router = APIRouter(include_in_schema=False)
HERE = Path(__file__).parent
# Customers' words are shown beside the operator's token, so nothing inline or from elsewhere may run.
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'",
    "Cache-Control": "no-cache",
}


@router.get("/operator")
async def operator_page() -> FileResponse:
    return FileResponse(HERE / "operator.html", headers=HEADERS)


@router.get("/chat")
async def chat_page() -> FileResponse:
    return FileResponse(HERE / "chat.html", headers=HEADERS)


@router.get("/pages/{name}")
async def asset(name: Literal["page.css", "page.js", "operator.js", "chat.js"]) -> FileResponse:
    return FileResponse(
        HERE / name, media_type="text/css" if name.endswith("css") else "text/javascript", headers=HEADERS
    )
