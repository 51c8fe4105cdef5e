"""What a computation may use, and how it reports its work."""

from collections.abc import Iterator
from dataclasses import dataclass

from trodden.domain.errors import TooLarge

# The longest that work goes on without a report, where it can be split.
CHUNK_S = 0.5


@dataclass
class Budget:
    """Times are rough estimates for one core. A subclass may raise to stop the work."""

    threads: int = 1
    # The most numbers in one array of prepared series or of distances.
    most_values: int = 1_000_000_000

    def admit(self, seconds: float) -> None:
        """At least this much work lies ahead."""

    def plan(self, seconds: float) -> None:
        """Work is about to begin."""

    def finish(self, seconds: float) -> None:
        """Some of the planned work is done."""

    def spend(self, seconds: float) -> None:
        self.plan(seconds)
        self.finish(seconds)

    def chunks(self, count: int, seconds: float, most: int | None = None) -> Iterator[slice]:
        """Splits `count` items, which take so long in all, and reports on each part."""
        self.plan(seconds)
        size = max(self.threads, int(count * CHUNK_S / max(seconds, CHUNK_S)))
        size = min(size, most or size)
        for first in range(0, count, size):
            yield slice(first, first + size)
            self.finish(seconds * min(size, count - first) / count)

    def hold(self, values: int, what: str) -> None:
        if values > self.most_values:
            raise TooLarge(
                f"{what} would hold {values:,} numbers, and the limit is {self.most_values:,}."
            )
