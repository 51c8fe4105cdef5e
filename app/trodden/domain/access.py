"""Who is asking, and what they may see."""

from dataclasses import dataclass
from typing import Literal

from trodden.domain.errors import Forbidden, InvalidInput, NotFound

Visibility = Literal["private", "public"]

# A line that athletes see may draw on others' private activities only among this many athletes.
MIN_ATHLETES_AVERAGED = 6
# A path that the map lacks is shown if it has the public activities of this many behind it.
MIN_ATHLETES_PUBLIC_PATH = 5
# Ten years. A token for longer needs no date.
MAX_TOKEN_LIFE_S = 315_360_000
# The zero-width space, the word joiner and the byte order mark, which `str.strip` leaves.
ZERO_WIDTH = "\u200b\u2060\ufeff"


def checked_athlete(name: str) -> str:
    """Refuses a name that would look like another, or like none."""
    if not 0 < len(name) <= 255 or name != name.strip().strip(ZERO_WIDTH) or "\0" in name:
        raise InvalidInput(
            "An athlete's name has 1 to 255 characters, and no space at either end.",
            "invalid_request",
        )
    return name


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
        return self.athlete or checked_athlete(owner)

    def must_reach(self, athlete: str) -> None:
        if self.athlete not in (None, athlete):
            raise NotFound("This token reaches no such athlete.")


ADMIN = Scope(None)
