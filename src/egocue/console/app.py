"""Puts the routes, the page and the API's reference together, and turns errors into replies."""

import re
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from egocue.console.routes import hints, memory, reminders, senses, state
from egocue.console.schemas import Problem
from egocue.console.station import OverloadError, Station
from egocue.core.errors import EgocueError, InputError, NotFoundError, PausedError
from egocue.core.text_files import printable

STATIC = Path(__file__).parent / "static"

_ABOUT = """Send what the wearer sees and says, listen for hints, and answer each with a receipt.

Every request needs the header `Authorization: Bearer TOKEN`. A time without an offset is the wearer's local time."""
_STATUSES = {NotFoundError: 404, PausedError: 409, InputError: 422, OverloadError: 429, EgocueError: 503}
_PROBLEMS = {
    400: "The body cannot be parsed",
    401: "The token is missing or wrong",
    403: "The Host or Origin is not the server's",
    404: "The id names nothing",
    409: "Capture is paused, or frames are not taken",
    413: "The body is too large",
    422: "The input cannot be used",
    429: "Too many requests",
    503: "The store or a model has failed",
}


def make_app(station: Station) -> FastAPI:
    """It checks no token itself: serve it behind a `Guard`."""
    app = FastAPI(
        title="egocue",
        version=version("egocue"),
        description=_ABOUT,
        docs_url=None,  # FastAPI's own pages load their scripts from the network.
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.station = station
    problems: dict[int | str, dict[str, Any]] = {
        status: {"description": meaning, "content": {"application/json": {"schema": Problem.model_json_schema()}}}
        for status, meaning in _PROBLEMS.items()
    }
    token = Depends(HTTPBearer(scheme_name="token", auto_error=False))
    for routes in (senses, hints, state, memory, reminders):
        app.include_router(routes.router, prefix="/api", dependencies=[token], responses=problems)
    app.get("/", include_in_schema=False)(lambda: FileResponse(STATIC / "index.html"))
    app.get("/docs", include_in_schema=False)(lambda: FileResponse(STATIC / "docs.html"))
    app.mount("/static", StaticFiles(directory=STATIC))
    for kind in (EgocueError, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, _explain)
    app.add_exception_handler(405, _name_the_methods)
    return app


async def _name_the_methods(request: Request, error: Exception) -> JSONResponse:
    """Starlette names those of the first route only, where a path has several."""
    paths = request.app.openapi()["paths"].items()
    fitting = [own for path, own in paths if re.fullmatch(re.sub(r"{\w+}", "[^/]+", path), request.scope["path"])]
    allowed = ", ".join(next(iter(fitting), ["get"])).upper()
    return JSONResponse({"detail": f"This path takes {allowed}."}, 405, {"Allow": allowed})


async def _explain(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        status, detail = 422, _cause(error)
    else:
        status, detail = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 400), str(error)
    return JSONResponse({"detail": printable(detail)}, status, {"Retry-After": "1"} if status == 429 else None)


def _cause(error: RequestValidationError) -> str:
    fault = error.errors()[0]
    if fault["type"] == "json_invalid":
        return f"The body is not valid JSON, at character {fault['loc'][-1] + 1}."
    if isinstance(fault["input"], bytes):
        return "Send the body as JSON, with the header Content-Type: application/json."
    cause = fault["msg"]
    if fault["type"] == "string_pattern_mismatch":
        is_hours = fault["loc"][-1] == "quiet_hours"
        cause = 'Give them as "22:00-07:00", or "" for none' if is_hours else "It is blank"
    return f"{'.'.join(map(str, fault['loc']))}: {cause}"
