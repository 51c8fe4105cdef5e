"""The body of a POST to the match service, as the options that a URL would give."""

from typing import Any
from urllib.parse import parse_qsl

import orjson

from trodden.domain.errors import InvalidInput

# In a URL these lists have commas between their elements, and all others semicolons.
COMMA_LISTS = ("annotations", "exclude")


def options_in(body: bytes) -> dict[str, str]:
    """It is a JSON object, or else a form."""
    if not body.lstrip().startswith((b"{", b"[")):
        return dict(parse_qsl(body.decode(errors="replace").strip(), keep_blank_values=True))
    try:
        members = orjson.loads(body)
    except orjson.JSONDecodeError as error:
        raise InvalidInput(f"The body is not JSON: {error}.", "InvalidQuery") from None
    if not isinstance(members, dict):
        raise InvalidInput("The body must be a JSON object.", "InvalidQuery")
    return {name: _option(name, value) for name, value in members.items() if value is not None}


def _option(name: str, value: Any) -> str:
    if not isinstance(value, list):
        return _scalar(value)
    return ("," if name in COMMA_LISTS else ";").join(map(_element, value))


def _element(value: Any) -> str:
    """A coordinate or a bearing is a pair."""
    if isinstance(value, dict):
        value = [value.get("value", value.get("bearing")), value.get("range")]
    return ",".join(map(_scalar, value)) if isinstance(value, list) else _scalar(value)


def _scalar(value: Any) -> str:
    return (
        "" if value is None else value if isinstance(value, str) else orjson.dumps(value).decode()
    )
