"""Heavy requests take turns, so that small ones stay quick and memory stays bounded."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from fastapi import Depends, Request

from trodden.domain.access import Scope
from trodden.domain.errors import TooManyRequests, Unavailable

# For each API process. More at once would only share the interpreter.
RUNNING = 4
ADMITTED = 100
ADMITTED_PER_ATHLETE = 25
MAX_WAIT_S = 30.0


class Turns:
    def __init__(self) -> None:
        self._running = asyncio.Semaphore(RUNNING)
        self._admitted: Counter[str | None] = Counter()

    @contextmanager
    def admitted(self, scope: Scope) -> Iterator[None]:
        """A place in the queue, in which a file may also be arriving."""
        if not scope.is_admin and self._admitted[scope.athlete] >= ADMITTED_PER_ATHLETE:
            raise TooManyRequests(
                f"An athlete may have {ADMITTED_PER_ATHLETE} heavy requests open."
            )
        if self._admitted.total() >= ADMITTED:
            raise _busy()
        self._admitted[scope.athlete] += 1
        try:
            yield
        finally:
            self._admitted -= Counter([scope.athlete])

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            await asyncio.wait_for(self._running.acquire(), MAX_WAIT_S)
        except TimeoutError:
            raise _busy() from None
        try:
            yield
        finally:
            self._running.release()


def _busy() -> Unavailable:
    return Unavailable("Too many heavy requests are under way. Try again.", "overloaded")


async def _turn(request: Request) -> AsyncIterator[None]:
    turns: Turns = request.app.state.turns
    with turns.admitted(request.state.scope):
        async with turns.running():
            yield


# The `dependencies` of a route that computes. One that takes a file has its turn already.
HEAVY = [Depends(_turn, scope="function")]
