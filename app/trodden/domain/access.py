"""Who is asking, and what they may see."""

from dataclasses import dataclass
from typing import Literal

from trodden.domain.errors import Forbidden, InvalidInput, NotFound

Visibility = Literal["private", "public"]

# A line that athletes see may draw on others' private activities only among this many athletes.
MIN_ATHLETES_AVERAGED = 6


@dataclass(frozen=True)
class Scope:
    """One athlete, or an admin where `athlete` is None."""

    athlete: str | None

    @property
    def is_admin(self) -> bool:
        return self.athlete is None

    def acting_as(self, athlete: str | None) -> str:
        """The athlete for whom something is stored. An admin must name one."""
        if self.athlete is not None and athlete not in (None, self.athlete):
            raise Forbidden("This token cannot act as another athlete.")
        if (owner := self.athlete or athlete) is None:
            raise InvalidInput("An admin token must name the `athlete`.", "athlete_required")
        return owner

    def must_reach(self, athlete: str) -> None:
        if self.athlete not in (None, athlete):
            raise NotFound("This token reaches no such athlete.")


ADMIN = Scope(None)
