"""A limit on concurrent heavy requests, so that small ones stay quick and memory stays bounded."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager

from fastapi import Depends, HTTPException, Request

from trodden.domain.access import Scope
from trodden.domain.errors import TooManyRequests

# For each API process. More at once would only share the interpreter.
RUNNING = 4
ADMITTED = 100
ADMITTED_PER_ATHLETE = 25
MAX_WAIT_S = 30.0


class ConcurrencyLimit:
    def __init__(self) -> None:
        self._running = asyncio.Semaphore(RUNNING)
        self._parsing = asyncio.Semaphore(RUNNING)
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

    def running(self) -> AbstractAsyncContextManager[None]:
        return _one_of(self._running)

    def parsing(self) -> AbstractAsyncContextManager[None]:
        """For a large JSON body, which is parsed before its route can ask for a slot."""
        return _one_of(self._parsing)


@asynccontextmanager
async def _one_of(places: asyncio.Semaphore) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(MAX_WAIT_S):
            await places.acquire()
    except TimeoutError:
        raise _busy() from None
    try:
        yield
    finally:
        places.release()


def _busy() -> HTTPException:
    return HTTPException(503, "Too many heavy requests are under way. Try again.")


async def _slot(request: Request) -> AsyncIterator[None]:
    concurrency: ConcurrencyLimit = request.app.state.concurrency
    with concurrency.admitted(request.state.scope):
        async with concurrency.running():
            yield


# The `dependencies` of a route that computes. One that takes a file has its slot already.
HEAVY = [Depends(_slot, scope="function")]
