"""Serves the page on loopback, from a thread of its own, to those who have its token."""

import asyncio
import secrets
import threading
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from pathlib import Path

from aiohttp import web

from beluga_mab.analysis.page import asset
from beluga_mab.analysis.serialisation import UNREADABLE
from beluga_mab.bringup.console_address import LOOPBACK, ConsoleAddress, listen
from beluga_mab.common.errors import BelugaError
from beluga_mab.console.frames import Frame, Frames
from beluga_mab.console.requests import Requests
from beluga_mab.console.visitor import Visitor
from beluga_mab.perception.settings import MAX_CAMERAS

NO_FRAMES_S = 2.0
MAX_PAGES = 16
MAX_REQUEST_BYTES = 4_200_000
"""Enough for a lens's file of 1 MB, as a list of numbers."""

ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = ("link", "tank", "cameras", "panels", "drive", "survey", "guide")

_PAGE_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'nonce-{nonce}'; "
    "img-src 'self' data:; connect-src ws://{host}; frame-ancestors 'none'; form-action 'none'"
)
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


class Server:
    """`new_requests` gives each page its own `Requests`. `find_file` names a file that may be seen.

    Nothing that the node's thread calls here waits for a page.
    """

    def __init__(
        self,
        address: ConsoleAddress,
        *,
        new_requests: Callable[[], Requests],
        frames: Frames,
        find_file: Callable[[str], Path | None],
    ) -> None:
        self._address, self._new_requests = address, new_requests
        self._frames, self._find_file = frames, find_file
        self._hosts = [f"{name}:{address.port}" for name in (LOOPBACK, "localhost")]
        self._visitors: set[Visitor] = set()
        self._sections: dict[str, str] = {}
        self._ending = asyncio.Event()
        self._socket = listen(address.port)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(
            target=self._loop.run_until_complete, args=[self._serve()], daemon=True
        )
        self._thread.start()

    @property
    def is_watched(self) -> bool:
        """Whether any page is open."""
        return bool(self._visitors)

    def show(self, sections: Mapping[str, str]) -> None:
        """Replace some of what the pages show. Each value is JSON."""
        self._loop.call_soon_threadsafe(self._show, sections)

    def close(self) -> None:
        """Send what is still to be shown, and end."""
        self._loop.call_soon_threadsafe(self._ending.set)
        self._thread.join(2.0)

    def _show(self, sections: Mapping[str, str]) -> None:
        self._sections.update(sections)
        for visitor in self._visitors:
            visitor.wake()

    async def _serve(self) -> None:
        application = web.Application(middlewares=[self._admit])
        application.router.add_get("/", self._page)
        application.router.add_get("/socket", self._visit)
        application.router.add_get(r"/camera/{number:\d{1,2}}", self._camera)
        application.router.add_get("/file/{name:.+}", self._file)
        runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        await web.SockSite(runner, self._socket).start()
        await self._ending.wait()
        await asyncio.gather(*(visitor.dismiss() for visitor in self._visitors))
        await runner.cleanup()

    @web.middleware
    async def _admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Another site's page has neither our origin nor, through a name of its own, our host."""
        host, token = request.headers.get("Host"), request.query.get("token", "")
        if host not in self._hosts:
            raise web.HTTPForbidden(text=f"The console answers only as {self._hosts[0]}.")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            raise web.HTTPForbidden(text="The console takes no requests from other pages.")
        if not (token.isascii() and secrets.compare_digest(token, self._address.token)):
            raise web.HTTPForbidden(text="Open the whole address that the launch has printed.")
        return await handler(request)

    async def _page(self, request: web.Request) -> web.Response:
        nonce = secrets.token_urlsafe(16)
        script = asset("plan.js") + "".join(_own(f"{name}.js") for name in _SCRIPTS)
        text = _own("console.html") + f"<style>{asset('theme.css')}{_own('console.css')}</style>"
        text += f'<script nonce="{nonce}">{script}</script>'
        policy = _PAGE_POLICY.format(nonce=nonce, host=request.host)
        headers = _HEADERS | {"Content-Security-Policy": policy}
        return web.Response(text=text, content_type="text/html", headers=headers)

    async def _visit(self, request: web.Request) -> web.WebSocketResponse:
        if len(self._visitors) >= MAX_PAGES:
            raise web.HTTPServiceUnavailable(text=f"{MAX_PAGES} pages are open already.")
        socket = web.WebSocketResponse(max_msg_size=MAX_REQUEST_BYTES, compress=False, timeout=0.2)
        await socket.prepare(request)
        self._visitors.add(visitor := Visitor(socket, self._sections, self._new_requests()))
        try:
            await visitor.attend()
        finally:
            self._visitors.remove(visitor)
        return socket

    async def _camera(self, request: web.Request) -> web.WebSocketResponse:
        """Each message is answered with the next picture, or with the reason why there is none."""
        if not 0 <= (camera := int(request.match_info["number"]) - 1) < MAX_CAMERAS:
            raise web.HTTPNotFound
        socket, shown = web.WebSocketResponse(max_msg_size=100, compress=False), time.monotonic()
        await socket.prepare(request)
        with suppress(ConnectionError):
            async for _ in socket:
                asked = time.monotonic()
                shown = max(shown, asked - NO_FRAMES_S)
                while not (frame := self._frames.newer(camera, shown)):
                    if time.monotonic() - asked > NO_FRAMES_S:
                        await socket.send_str("no frames")
                        break
                    await asyncio.sleep(0.1)
                else:
                    shown = frame.arrived
                    await _send_picture(socket, frame)
        return socket

    async def _file(self, request: web.Request) -> web.FileResponse:
        if not (path := self._find_file(request.match_info["name"])):
            raise web.HTTPNotFound
        sandbox = {"Content-Security-Policy": "sandbox allow-scripts"}
        return web.FileResponse(path, headers=_HEADERS | sandbox)


async def _send_picture(socket: web.WebSocketResponse, frame: Frame) -> None:
    try:
        await socket.send_bytes(await asyncio.to_thread(frame.as_jpeg))
    except (BelugaError, *UNREADABLE) as error:
        await socket.send_str(str(error))


def _own(name: str) -> str:
    return (ASSETS / name).read_text("utf-8")
