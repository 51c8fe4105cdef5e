"""The service's log."""

import logging

from trodden.settings import Settings


def start_logging(settings: Settings) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    logging.getLogger("trodden").setLevel(settings.log_level.upper())
    # Its notes on each retry repeat ours.
    logging.getLogger("psycopg.pool").setLevel(logging.ERROR)
