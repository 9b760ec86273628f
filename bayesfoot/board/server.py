"""The board's server. It listens on loopback alone, and answers only its own page."""

import asyncio
import errno
import socket
import threading
import webbrowser
from collections.abc import Callable
from concurrent.futures import Future
from importlib.resources import files
from typing import Any

import msgspec
from aiohttp import web

from bayesfoot.board.answers import Board, Pieces
from bayesfoot.errors import InputError

_PAGE = files("bayesfoot.board") / "page"
_HOUSE_STYLE = files("bayesfoot.reporting.pages") / "templates" / "page.css"
_FILES = {
    "/": (_PAGE / "board.html", "text/html"),
    "/board.js": (_PAGE / "board.js", "text/javascript"),
    "/board.css": (_PAGE / "board.css", "text/css"),
    "/page.css": (_HOUSE_STYLE, "text/css"),
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class _Question(msgspec.Struct):
    """All that the page may send. Without a `number`, it asks about the board's first pass."""

    number: int | None = None
    pieces: Pieces = ()
    words: str = ""


def application(board: Board, port: int) -> web.Application:
    """Returns the board as an aiohttp application that is to listen on this port."""
    hosts, turn = (f"127.0.0.1:{port}", f"localhost:{port}"), asyncio.Lock()

    @web.middleware
    async def guarded(request: web.Request, handler: Callable) -> web.StreamResponse:
        # Another site can send a browser here, or point a name of its own at this address.
        own = f"http://{request.host}"
        if request.host not in hosts or request.headers.get("Origin", own) != own:
            raise web.HTTPForbidden(text="The board answers only its own page.")
        try:
            response = await handler(request)
        except (InputError, msgspec.DecodeError) as error:
            response = web.Response(text=str(error), status=400)
        response.headers.update(_HEADERS)
        return response

    async def file(request: web.Request) -> web.Response:
        path, kind = _FILES[request.path]
        return web.Response(text=path.read_text("utf-8"), content_type=kind)

    async def answer(request: web.Request) -> web.Response:
        asked = msgspec.json.decode(await request.read(), type=_Question)
        name = request.match_info["name"]
        number = board.first if asked.number is None else asked.number
        if not 0 <= number < len(board.kicks):
            raise InputError(f"The table has no pass number {number}.")
        special: dict[str, list] = {"find": [asked.words], "scene": [number]}
        given = special.get(name, [number, asked.pieces])
        async with turn:
            found = await _in_thread(getattr(board, name), *given)
        return web.Response(body=found) if isinstance(found, bytes) else web.json_response(found)

    app = web.Application(middlewares=[guarded])
    app.add_routes(web.get(path, file) for path in _FILES)
    app.router.add_post("/{name:scene|find|options|played|control|table|picture}", answer)
    return app


def serve(board: Board, port: int = 0, *, open_browser: bool = True) -> None:
    """Prints the board's address, and serves it until Ctrl-C. Port 0 stands for any free one."""
    try:
        listening = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        is_busy = getattr(error, "errno", None) == errno.EADDRINUSE
        why = "is in use, perhaps by another board" if is_busy else f"can't be used ({error})"
        raise InputError(f"Port {port} {why}. Choose another.", see=["port"]) from None
    address = f"http://127.0.0.1:{(port := listening.getsockname()[1])}/"
    print(f"The board is at {address} until you press Ctrl-C.", flush=True)
    if open_browser:
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    web.run_app(application(board, port), sock=listening, print=None, shutdown_timeout=0.1)


def _in_thread(work: Callable[..., Any], *arguments: Any) -> asyncio.Future:
    """Unlike an executor's, this thread doesn't keep Ctrl-C waiting until compiling is done."""
    future: Future = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work(*arguments))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(future)
