"""The addresses that the page calls, and the checks of what it sends."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.types import ASGIApp

from relprior.errors import InputError
from relprior.records.review.live.guard import Guard
from relprior.records.review.live.screens import Screens

_STATIC = Path(__file__).with_name("static")
# Not guessed, since Windows may call a script plain text, which a browser then will not run.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}

Values = Mapping[str, Any]


def application(screens: Screens, token: str) -> ASGIApp:
    """Return the whole site, under /token/."""
    desk = screens.desk

    def record(values: Values, name: str = "record") -> int:
        return _number(values, name, below=len(desk.file.tables))

    def pair(values: Values) -> tuple[int, int]:
        if (left := record(values, "left")) == (right := record(values, "right")):
            raise InputError("A pair has two records, but this has the same one twice.")
        return left, right

    def page(values: Values) -> int:
        return _number(values, "page") if "page" in values else 0

    reads: dict[str, Callable[[Values], object]] = {
        "status": lambda _: screens.status(),
        "question": lambda v: screens.question(
            pair(v) if "left" in v else None, sample=v.get("sample") != "false"
        ),
        "pair": lambda v: screens.pair(*pair(v)),
        "entities": lambda v: screens.entities(
            v.get("search", ""), page(v), record(v, "besides") if "besides" in v else None
        ),
        "entity": lambda v: screens.entity(record(v), page(v)),
    }
    changes: dict[str, Callable[[Values], None]] = {
        "answer": lambda v: desk.answer(*pair(v), str(v.get("answer"))),
        "take-out": lambda v: desk.take_out(record(v)),
        "join": lambda v: desk.join(*pair(v)),
        "undo": lambda v: desk.undo(_number(v, "number")),
    }

    def reading(name: str, read: Callable[[Values], object]) -> Route:
        return Route(f"/api/{name}", lambda request: _json(read(request.query_params)))

    def changing(name: str, change: Callable[[Values], None]) -> Route:
        async def respond(request: Request) -> Response:
            await run_in_threadpool(change, _object_in(await request.body()))
            return _json(await run_in_threadpool(screens.status))

        return Route(f"/api/{name}", respond, methods=["POST"])

    def attachment(request: Request) -> Response:
        content = screens.downloads.content(desk, name := request.path_params["name"])
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(content, headers=headers, media_type="application/octet-stream")

    routes = [
        *(_static(path) for path in _STATIC.iterdir() if path.suffix in _TYPES),
        *map(reading, reads, reads.values()),
        *map(changing, changes, changes.values()),
        Route("/download/{name}", attachment),
    ]
    refusals: dict = {InputError: lambda _, error: PlainTextResponse(_encoded(str(error)), 400)}
    return Guard(
        Starlette(routes=[Mount(f"/{token}", routes=routes)], exception_handlers=refusals), token
    )


def _static(path: Path) -> Route:
    content, address = path.read_bytes(), f"/{path.name.removesuffix('index.html')}"
    return Route(address, lambda _: Response(content, media_type=_TYPES[path.suffix]))


def _json(content: object) -> Response:
    text = json.dumps(content, ensure_ascii=False, allow_nan=False)
    return Response(_encoded(text), media_type="application/json")


def _encoded(text: str) -> bytes:
    """Return UTF-8, in which a byte of a file's name that is not UTF-8 shows as `?`."""
    return text.encode(errors="replace")


def _object_in(body: bytes) -> Values:
    try:
        return dict(**json.loads(body))
    except (ValueError, TypeError) as error:
        raise InputError("A change is sent as a JSON object, and this is none.") from error


def _number(values: Values, name: str, below: int = 10**9) -> int:
    text = str(values.get(name))
    if not (text.isascii() and text.isdigit() and len(text) < 10 and int(text) < below):
        raise InputError(
            f"The {name} must be a whole number under {below:,}, but it is {text[:20]!r}. "
            "Go back to the list of entities."
        )
    return int(text)
