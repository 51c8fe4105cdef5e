"""Paths on this machine and URLs in an object store, alike."""

import os
import re
import uuid
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, Self

import fsspec
import pyarrow as pa
from fsspec.implementations.local import LocalFileSystem

from trodden.domain.errors import InvalidInput
from trodden.domain.extras import extra
from trodden.formats.tables.geoparquet import Writer
from trodden.tables.groups import joined
from trodden.tables.options import Location, Options

# Row groups of about this size suit readers, and bound the writer's memory.
ROW_GROUP_ROWS = 2**17
# An object store takes long to answer, but answers many at once.
REQUESTS_AT_ONCE = 16
# What an earlier run may have left in an output's folder, drafts too.
OWN_FILE = re.compile(r"part-\d+\.parquet|\.part-\d+\.parquet\.\w+")
OTHER_FORMAT = re.compile(r"\.(csv|tsv|txt|gz|zip|(geo)?json|gpkg|shp|gpx|xlsx|feather)$", re.I)


@dataclass(frozen=True)
class Remote:
    """A path with its file system."""

    fs: Any
    path: str
    # It was given with a slash at its end, which `path` has lost.
    means_folder: bool = False

    @classmethod
    def of(cls, location: Location, options: Options) -> Self:
        url = os.fspath(location)
        settings = options.get("storage_options") if "://" in url else None
        if url.startswith("s3://"):
            with extra("s3"):
                import s3fs  # noqa: F401
        fs, path = fsspec.core.url_to_fs(url, **settings or {})
        return cls(fs, path, url.endswith("/"))

    @property
    def is_local(self) -> bool:
        return isinstance(self.fs, LocalFileSystem)

    @property
    def is_folder(self) -> bool:
        return self.means_folder or self.fs.isdir(self.path)

    def child(self, name: str) -> Self:
        return replace(self, path=f"{self.path.rstrip('/')}/{name}", means_folder=False)

    def holds(self, other: Self) -> bool:
        """Whether the other is this file, or lies in this folder."""
        own, its = (
            os.path.realpath(each.path) if each.is_local else each.path for each in (self, other)
        )
        return self.fs.protocol == other.fs.protocol and f"{its}/".startswith(f"{own.rstrip('/')}/")

    def check_output(self) -> None:
        """Before any work is done."""
        if OTHER_FORMAT.search(self.path):
            raise InvalidInput(
                f"An `output` is written as Parquet, which {self.path} would not be taken for."
            )
        if self.is_folder:
            self.parts()

    def part(self, number: int) -> Self:
        return self.child(f"part-{number:05}.parquet")

    def parts(self) -> list[str]:
        """The files that an earlier run has left in this folder, which must hold no others."""
        self.fs.invalidate_cache()
        found: list[str] = self.fs.find(self.path)
        if not all(OWN_FILE.fullmatch(each.removeprefix(f"{self.path}/")) for each in found):
            raise InvalidInput(
                f"The output is to be a folder of parts, and {self.path} already holds something"
                " else."
            )
        return found

    def write(self, schema: pa.Schema, tables: Iterable[pa.Table]) -> None:
        """As GeoParquet, under a hidden name until it is whole. A folder gets one part."""
        if self.is_folder:
            self.replace_parts([self.part(0).drafted(schema, tables)])
        else:
            self.fs.mv(self.drafted(schema, tables), self.path)

    def drafted(self, schema: pa.Schema, tables: Iterable[pa.Table]) -> str:
        """Writes GeoParquet beside this path, under a name that readers pass over, and gives it."""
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
        except BaseException:
            if self.fs.exists(draft):
                self.fs.rm_file(draft)
            raise
        return draft

    def replace_parts(self, drafts: Sequence[str]) -> None:
        """The drafts become this folder's parts, and whatever earlier runs left in it goes."""
        names = [self.part(number).path for number in range(len(drafts))]
        earlier = set(self.parts()) - {*drafts, *names}
        with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
            list(pool.map(self.fs.mv, drafts, names))
            list(pool.map(self.fs.rm_file, earlier))
