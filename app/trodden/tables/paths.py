"""Paths on this machine and URLs in an object store, alike."""

import os
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import fsspec
import pyarrow as pa
from fsspec.implementations.local import LocalFileSystem

from trodden.domain.extras import extra
from trodden.formats.tables.geoparquet import Writer
from trodden.tables.groups import joined
from trodden.tables.options import Location, Options

# Row groups of about this size suit readers, and bound the writer's memory.
ROW_GROUP_ROWS = 2**17


@dataclass(frozen=True)
class Remote:
    """A path with its file system."""

    fs: Any
    path: str

    @classmethod
    def of(cls, location: Location, options: Options) -> Self:
        url = os.fspath(location)
        settings = options.get("storage_options") if "://" in url else None
        if url.startswith("s3://"):
            with extra("s3"):
                import s3fs  # noqa: F401
        return cls(*fsspec.core.url_to_fs(url, **settings or {}))

    @property
    def is_local(self) -> bool:
        return isinstance(self.fs, LocalFileSystem)

    def child(self, name: str) -> Self:
        return replace(self, path=f"{self.path.rstrip('/')}/{name}")

    def holds(self, other: Self) -> bool:
        """Whether the other is this file, or lies in this folder."""
        own, its = (
            os.path.realpath(each.path) if each.is_local else each.path for each in (self, other)
        )
        return self.fs.protocol == other.fs.protocol and f"{its}/".startswith(f"{own.rstrip('/')}/")

    def write(self, schema: pa.Schema, tables: Iterable[pa.Table]) -> None:
        """As GeoParquet, under a hidden name until it is whole."""
        folder, _, name = self.path.rpartition("/")
        draft = f"{folder}/.{name}.{uuid.uuid4().hex}"
        if self.is_local:
            self.fs.makedirs(folder or "/", exist_ok=True)
        try:
            with self.fs.open(draft, "wb") as file:
                writer, waiting = Writer(file, schema), []
                for table in tables:
                    waiting.append(table)
                    if sum(map(len, waiting)) >= ROW_GROUP_ROWS:
                        writer.write(joined(schema, waiting))
                        waiting = []
                if waiting:
                    writer.write(joined(schema, waiting))
                writer.close()
            self.fs.mv(draft, self.path)
        finally:
            if self.fs.exists(draft):
                self.fs.rm_file(draft)
