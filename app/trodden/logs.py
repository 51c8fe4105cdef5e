"""The service's log: a line of JSON for each record, or plain text on a terminal."""

import logging
import sys
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

import orjson

from trodden.settings import Settings

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


class Lines(logging.Formatter):
    """A record may carry more, as `extra={"fields": {...}}`."""

    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self.as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        fields: dict[str, Any] = dict(getattr(record, "fields", {}))
        if current := request_id.get():
            fields["request_id"] = current
        if record.exc_info and (error := record.exc_info[1]):
            # Not the error's message, which can quote a coordinate or a token.
            trace = "".join(traceback.format_tb(error.__traceback__))
            fields |= {"error": type(error).__name__, "trace": trace}
        time = datetime.fromtimestamp(record.created, UTC)
        if not self.as_json:
            pairs = (f"{name}={value}" for name, value in fields.items())
            return " ".join([f"{time:%H:%M:%S}", record.levelname, record.getMessage(), *pairs])
        head = {"time": time, "level": record.levelname.lower(), "message": record.getMessage()}
        return orjson.dumps(head | fields, option=orjson.OPT_UTC_Z).decode()


def start_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Lines(as_json=not sys.stderr.isatty()))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.getLogger("trodden").setLevel(settings.log_level.upper())
    # While the database is away, these would repeat the worker's own note at length.
    for chatty in ("psycopg.pool", "procrastinate"):
        logging.getLogger(chatty).setLevel(logging.CRITICAL)
