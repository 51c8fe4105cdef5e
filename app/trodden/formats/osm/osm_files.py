"""An OpenStreetMap file however it was saved, as objects whose ways know where their nodes are."""

import bz2
import gzip
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from io import BytesIO
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import osmium
from numpy.typing import NDArray
from osmium.osm import NODE, WAY

from trodden.domain.arrays import Ints
from trodden.domain.errors import TooLarge, UnreadableFile
from trodden.domain.networks import MISSING

Source = str | os.PathLike[str] | bytes
OsmiumFile = osmium.io.File | osmium.io.FileBuffer

OSMIUM_ERRORS = (RuntimeError, ValueError, IndexError, osmium.InvalidLocationError)
# XML unpacks to about twenty times its size.
MOST_UNPACKED_RATIO = 200
CHUNK_BYTES = 1 << 20
# A PBF file that keeps what XML can say: which objects are deleted, and places given in ways.
FAITHFUL_PBF = "pbf,history=true,locations_on_ways=true,add_metadata=version,pbf_compression=none"


class OsmFile:
    """It can be read any number of times. It need not be sorted, and may lack nodes."""

    def __init__(self, source: Source) -> None:
        # osmium would download a name that looks like a URL, which no absolute path does.
        self._file = _as_pbf(source if isinstance(source, bytes) else Path(source).resolve())

    def read(self, entities: osmium.osm.osm_entity_bits, *filters: object) -> Iterator[Any]:
        """Each object is valid only until the next."""
        with reading(), osmium.io.Reader(self._file, entities) as reader:
            yield from osmium.OsmFileIterator(reader, *filters)

    def ways(self, *filters: object) -> Iterator[Any]:
        """Their nodes have places, but for those that `add_places` adds."""
        return self.read(WAY, *filters, *self._locators)

    def add_places(self, nodes: Ints, points: NDArray[np.int32]) -> None:
        """Fills the gaps in `points` from the nodes that the file has and osmium's index lacks."""
        for index in np.flatnonzero(points[:, 0] == MISSING).tolist():
            if not self._is_indexed(node := int(nodes[index])):
                points[index] = self._other_places.get(node, MISSING)

    def _is_indexed(self, node: int) -> bool:
        """Editors give negative ids to nodes not yet uploaded, which osmium's index leaves out."""
        return node >= 0 and bool(self._locators)

    @cached_property
    def _other_places(self) -> dict[int, tuple[int, int]]:
        others = (node for node in self.read(NODE) if not self._is_indexed(node.id))
        return {node.id: (node.location.x, node.location.y) for node in others}

    @cached_property
    def _locators(self) -> list[osmium.NodeLocationsForWays]:
        """None if the first way brings its own places, as with Overpass's `out geom`."""
        if any(node.location.valid() for way in islice(self.read(WAY), 1) for node in way.nodes):
            return []
        # The locator does not keep its index alive.
        self._places = osmium.index.create_map("flex_mem")
        locator = osmium.NodeLocationsForWays(self._places)
        locator.ignore_errors()
        with reading(), osmium.io.Reader(self._file, NODE) as reader:
            osmium.apply(reader, locator)
        return [locator]


@contextmanager
def reading(errors: tuple[type[Exception], ...] = OSMIUM_ERRORS) -> Iterator[None]:
    try:
        yield
    except (UnreadableFile, TooLarge):
        raise
    except errors as error:
        raise UnreadableFile(
            f"The file is no OpenStreetMap extract (.osm.pbf or .osm), or is damaged: {error}"
        ) from error


def _as_pbf(source: Path | bytes) -> OsmiumFile:
    """XML is converted, as each reading of it would take ten times as long."""
    with BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
        head = file.read(16)
    if b"OSMHeader" in head:
        return _snapshot(source, "pbf")
    with TemporaryDirectory() as folder, reading():
        # osmium's own unpacking can lose the last stream of a file that has several.
        if head.startswith((b"\x1f\x8b", b"BZh")):
            source = _unpacked(source, head.startswith(b"BZh"), Path(folder, "xml"))
        converted = Path(folder, "pbf")
        with (
            osmium.io.Reader(_snapshot(source, "osm")) as reader,
            osmium.SimpleWriter(osmium.io.File(converted, FAITHFUL_PBF)) as writer,
        ):
            osmium.apply(reader, writer)
        return osmium.io.FileBuffer(converted.read_bytes(), "pbf")


def _unpacked(source: Path | bytes, is_bzip2: bool, path: Path) -> Path:
    size = len(source) if isinstance(source, bytes) else source.stat().st_size
    packed = BytesIO(source) if isinstance(source, bytes) else source
    with bz2.open(packed) if is_bzip2 else gzip.open(packed) as stream, path.open("wb") as file:
        while True:
            with reading((OSError, EOFError, zlib.error)):
                chunk = stream.read(CHUNK_BYTES)
            if not file.write(chunk):
                return path
            if file.tell() > max(MOST_UNPACKED_RATIO * size, CHUNK_BYTES):
                raise TooLarge(f"The file unpacks to over {MOST_UNPACKED_RATIO} times its size.")


def _snapshot(source: Path | bytes, format: str) -> OsmiumFile:
    file: OsmiumFile
    if isinstance(source, bytes):
        file = osmium.io.FileBuffer(source, format)
    else:
        file = osmium.io.File(source, format)
    with reading(), osmium.io.Reader(file, osmium.osm.NOTHING) as reader:
        if reader.header().has_multiple_object_versions:
            raise UnreadableFile(
                "This is a history or change file, not a map of one moment. Make an extract of it"
                " with `osmium time-filter` or `osmium apply-changes`."
            )
    return file
