"""One open page: news goes to it as fast as it reads, and requests come from it.

A message to the page is a JSON object with the server's `time` and the sections that have changed,
or else a `reply`. The page answers the first kind with `{"seen": time}`, and gets no more news
until it has. A request is `{"do": name, "with": {...}, "id": number, "seen": time}`.
"""

import asyncio
import json
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from aiohttp import WSMsgType, web
from pydantic import BaseModel, Field, ValidationError

from beluga_mab.common.errors import BelugaError
from beluga_mab.common.operator_socket import STOPS
from beluga_mab.console.requests import Requests

BEHIND_S = 1.0
"""A page that has not seen the news of this long ago can only stop the vehicles."""

GONE_S = 30.0
MAX_WAITING = 8
"""Requests of one page that may be under way at once."""


class _Message(BaseModel):
    seen: float = Field(0.0, allow_inf_nan=False)
    do: str = ""
    id: int = 0
    arguments: dict[str, Any] = Field({}, alias="with")


class Visitor:
    """Holds nothing for a slow page: when it reads again, it gets only the latest."""

    def __init__(
        self, socket: web.WebSocketResponse, sections: Mapping[str, str], requests: Requests
    ) -> None:
        self._socket, self._sections, self._requests = socket, sections, requests
        self._sent: dict[str, str] = {}
        self._news, self._seen = asyncio.Event(), asyncio.Event()
        self._waiting: set[asyncio.Task[None]] = set()

    def wake(self) -> None:
        """Say that the sections have changed."""
        self._news.set()

    async def attend(self) -> None:
        """Serve the page until it goes."""
        sender = asyncio.create_task(self._keep_sending())
        try:
            async for message in self._socket:
                if message.type == WSMsgType.TEXT:
                    with suppress(ValidationError):
                        self._take(_Message.model_validate_json(message.data))
        finally:
            self._requests.let_go()
            sender.cancel()

    async def dismiss(self) -> None:
        """Send the last news, and hang up."""
        with suppress(TimeoutError, ConnectionError):
            async with asyncio.timeout(0.5):
                await self._send_news()
                await self._socket.close()

    async def _keep_sending(self) -> None:
        with suppress(ConnectionError):
            while True:
                await self._news.wait()
                if not (await self._is_read(self._send_news) or await self._recovers()):
                    await self._socket.close()
                    return

    async def _is_read(self, send: Callable[[], Any]) -> bool:
        self._seen.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(BEHIND_S):
                await send()
                await self._seen.wait()
        return self._seen.is_set()

    async def _recovers(self) -> bool:
        self._requests.let_go()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._seen.wait(), GONE_S)
        return self._seen.is_set()

    async def _send_news(self) -> None:
        self._news.clear()
        news = {name: text for name, text in self._sections.items() if text != self._sent.get(name)}
        self._sent |= news
        parts = "".join(f',"{name}":{text}' for name, text in news.items())
        await self._socket.send_str(f'{{"time":{time.monotonic()}{parts}}}')

    def _take(self, message: _Message) -> None:
        if not message.do:
            self._seen.set()
            return
        stops = message.do in STOPS
        try:
            if not stops and abs(time.monotonic() - message.seen) > BEHIND_S:
                raise BelugaError("this page had fallen behind, so nothing was done; try again")
            rest = self._requests.begin(message.do, message.arguments)
        except BelugaError as error:
            self._start(self._reply(message.id, False, str(error)))
        else:
            if rest:
                self._start(self._finish(message.id, rest))

    def _start(self, work: Any) -> None:
        if len(self._waiting) < MAX_WAITING:
            self._waiting.add(task := asyncio.create_task(work))
            task.add_done_callback(self._waiting.remove)
        else:
            work.close()

    async def _finish(self, number: int, rest: Callable[[], str | None]) -> None:
        try:
            granted, text = True, await asyncio.to_thread(rest) or ""
        except (BelugaError, OSError) as error:
            granted, text = False, str(error)
        await self._reply(number, granted, text)

    async def _reply(self, number: int, granted: bool, text: str) -> None:
        with suppress(ConnectionError):
            reply = {"id": number, "granted": granted, "text": text}
            await self._socket.send_str(json.dumps({"reply": reply}))
