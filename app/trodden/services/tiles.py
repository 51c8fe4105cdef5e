"""What a map is drawn from."""

from urllib.parse import urlsplit

from pydantic import Field

from trodden.domain.access import Scope
from trodden.settings import Environment
from trodden.store import tiles
from trodden.store.database import Database
from trodden.store.tiles import Tile


class MapSettings(Environment):
    # The host's characters are limited, because it becomes part of a header.
    tile_url: str | None = Field(None, pattern=r"^https?://[A-Za-z0-9.:-]+/\S*\{z\}\S*$")
    tile_attribution: str = ""

    @property
    def tile_origin(self) -> str:
        if self.tile_url is None:
            return ""
        parts = urlsplit(self.tile_url)
        return f"{parts.scheme}://{parts.netloc}"


def of_segments(db: Database, scope: Scope, tile: Tile) -> bytes:
    with db.connect() as tx:
        return tiles.of_segments(tx, scope, tile)
