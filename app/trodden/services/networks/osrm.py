"""OSRM's match service."""

from typing import Any

from trodden.domain.errors import InvalidInput, NotFound, TooLarge
from trodden.formats.osrm import request, response
from trodden.services.networks import matching
from trodden.store.postgres.database import Database


def match(db: Database, target: str) -> dict[str, Any]:
    """`target` is all that follows /match/ in the URL. An InvalidInput has one of OSRM's codes."""
    asked = request.parse(target)
    try:
        found = matching.match(db, asked.track, asked.profile, asked.network_id)
    except matching.NoNetwork as error:
        raise InvalidInput(error.detail, "NoSegment") from None
    except (InvalidInput, NotFound) as error:
        raise InvalidInput(error.detail, "InvalidValue") from None
    except TooLarge as error:
        raise InvalidInput(error.detail, "TooBig") from None
    return response.answer(found.match, asked)
