"""The limits on a request's body: its size, its pauses, and how many large ones are parsed."""

import asyncio
from contextlib import AsyncExitStack

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import Message

from trodden.api.http.overload import ConcurrencyLimit

# A line of 500,000 points fits. A route that takes a file raises `request.state.max_body_bytes`.
MAX_JSON_BYTES = 32 << 20
# Parsed, JSON takes up to twenty times its size.
LARGE_JSON_BYTES = 1 << 20
# A phone that loses its signal says no goodbye, and would keep its place in the queue for ever.
MAX_PAUSE_S = 60.0


class LimitedBody:
    """An ASGI `receive`. It raises HTTPException, since FastAPI makes a 400 of any other error."""

    def __init__(self, request: Request, until_answered: AsyncExitStack) -> None:
        self.request = request
        self.until_answered = until_answered
        self.received = 0
        self.whole = False
        request.state.max_body_bytes = MAX_JSON_BYTES

    async def __call__(self) -> Message:
        if self.whole:
            return await self.request.receive()
        self._must_fit(int(self.request.headers.get("content-length", 0)))
        try:
            async with asyncio.timeout(MAX_PAUSE_S):
                message = await self.request.receive()
        except TimeoutError:
            raise HTTPException(408, f"The body stopped for {MAX_PAUSE_S:.0f} s.") from None
        self.received += len(message.get("body", b""))
        self.whole = not message.get("more_body")
        self._must_fit(self.received)
        is_file = self.request.state.max_body_bytes != MAX_JSON_BYTES
        if self.whole and self.received > LARGE_JSON_BYTES and not is_file:
            concurrency: ConcurrencyLimit = self.request.app.state.concurrency
            await self.until_answered.enter_async_context(concurrency.parsing())
        return message

    def _must_fit(self, size: int) -> None:
        if size > (limit := self.request.state.max_body_bytes):
            raise HTTPException(413, f"The body is larger than the limit of {limit:,} bytes.")
