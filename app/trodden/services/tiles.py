"""What a map is drawn from."""

import hashlib
import re
from urllib.parse import urlsplit

from pydantic import field_validator

from trodden.domain.access import Scope
from trodden.settings import Environment
from trodden.store import networks, tiles
from trodden.store.database import Database
from trodden.store.tiles import Tile


class MapSettings(Environment):
    tile_url: str | None = None
    tile_attribution: str = ""

    @field_validator("tile_url")
    @classmethod
    def _is_template(cls, url: str | None) -> str | None:
        # The host's characters are limited, because it becomes part of a header.
        if url is not None and not re.fullmatch(r"https?://[A-Za-z0-9.:-]+/\S*\{z\}\S*", url):
            raise ValueError("it must be such as https://HOST/{z}/{x}/{y}.png")
        return url

    @property
    def tile_origin(self) -> str:
        if self.tile_url is None:
            return ""
        parts = urlsplit(self.tile_url)
        return f"{parts.scheme}://{parts.netloc}"


def of_segments(db: Database, scope: Scope, tile: Tile) -> bytes:
    with db.connect() as tx:
        return tiles.of_segments(tx, scope, tile)


def of_roads(db: Database, tile: Tile) -> bytes:
    with db.connect() as tx:
        return tiles.of_roads(tx, tile)


def roads_version(db: Database) -> str | None:
    """Changes whenever the roads do. None while there is no network."""
    with db.connect() as tx:
        versions = [(each.version_id, each.digest) for each in networks.versions_in_use(tx)]
    return hashlib.sha256(repr(versions).encode()).hexdigest()[:16] if versions else None
