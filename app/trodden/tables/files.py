"""Parquet and CSV files as one table, read a batch at a time."""

import glob
import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from trodden.domain.errors import InvalidInput, TroddenError, UnreadableFile
from trodden.formats.limits import MB
from trodden.formats.read import PARQUET_MAGIC
from trodden.formats.tables import fleet, geoparquet, headers, large_csv
from trodden.formats.tables.layout import plain_type
from trodden.formats.text import head_of, quoted
from trodden.tables.options import Location, Options
from trodden.tables.paths import REQUESTS_AT_ONCE, Remote

BATCH_ROWS = 2**19
# A worker of a cluster reads row groups together until they have this many rows.
PIECE_ROWS = 2**20
# Spark, Hive and DuckDB keep a column in the names of folders, as in `day=2024-05-01/`.
FOLDER_COLUMN = re.compile(r"([^/=]+)=([^/]*)/")
NULL_FOLDER = "__HIVE_DEFAULT_PARTITION__"
# Spelled in one way only, so that 007 and 7 stay two keys.
WHOLE_NUMBER = r"^(0|-?[1-9]\d{0,17})$"


@dataclass(frozen=True)
class Piece:
    """Some row groups of a Parquet file, or all of a CSV file."""

    file: Remote
    constants: Mapping[str, str | None]
    row_groups: list[int] | None = None
    rows: int = 0

    def read(self, schema: pa.Schema) -> Iterator[pa.Table]:
        """A column that the file lacks is null."""
        try:
            for table in self._tables(schema.names):
                columns = [self._column(table, field) for field in schema]
                metadata = {**(table.schema.metadata or {}), **(schema.metadata or {})}
                yield pa.table(columns, schema.with_metadata(metadata))
        except (pa.ArrowException, TroddenError) as error:
            raise UnreadableFile(f"{self.file.path}: {error}") from None

    def _tables(self, titles: Sequence[str]) -> Iterator[pa.Table]:
        if self.row_groups is None:
            with self.file.fs.open(self.file.path, compression="infer") as file:
                yield from large_csv.tables(file, titles)
            return
        with self.file.fs.open(self.file.path) as file:
            parquet = pq.ParquetFile(file, buffer_size=MB, pre_buffer=False)
            held = [title for title in titles if title in parquet.schema_arrow.names]
            for batch in parquet.iter_batches(BATCH_ROWS, self.row_groups, held, use_threads=False):
                yield pa.Table.from_batches([batch])

    def _column(self, table: pa.Table, field: pa.Field) -> pa.ChunkedArray:
        if field.name in table.column_names:
            return table[field.name].cast(field.type)
        constant = pa.scalar(self.constants.get(field.name)).cast(field.type)
        return pa.repeat(constant, len(table))


@dataclass(frozen=True)
class Files:
    schema: pa.Schema
    pieces: list[Piece]

    @classmethod
    def at(cls, locations: Sequence[Location], keys: Sequence[str], options: Options) -> "Files":
        """`keys` that are text in the files come back as integers, if all of them are such."""
        found = [each for location in locations for each in _listed(Remote.of(location, options))]
        with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
            opened = list(pool.map(_opened, found))
        schemas = [each.schema for each in opened]
        _check_names(found, schemas)
        try:
            schema = pa.unify_schemas(schemas, promote_options="permissive")
        except pa.ArrowException as error:
            raise UnreadableFile(f"The files' columns do not agree: {error}") from None
        if len({repr(geoparquet.geometry_in(each)[1]) for each in schemas}) > 1:
            raise UnreadableFile("The files have different coordinate reference systems.")
        return cls(schema, [piece for each in opened for piece in each.pieces])._with_types(keys)

    def _with_types(self, keys: Sequence[str]) -> "Files":
        """A CSV has no types and does not say how long it is, so it is read for both."""
        named = {key.strip().casefold() for key in keys}
        untyped = [
            field
            for field in self.schema
            if field.name.casefold() in named
            and all(each.row_groups is None or field.name in each.constants for each in self.pieces)
        ]
        integers, pieces = {field.name for field in untyped}, []
        for piece in self.pieces:
            if piece.row_groups is None:
                rows = 0
                for table in piece.read(pa.schema(untyped or [self.schema.field(0)])):
                    rows += len(table)
                    for field in untyped:
                        fleet.refuse_garbled(pc.unique(table[field.name]).drop_null().to_pylist())
                    integers = {title for title in integers if _are_integers(table[title])}
                piece = replace(piece, rows=rows)
            given = {
                title: pa.array([each], pa.string()) for title, each in piece.constants.items()
            }
            integers -= {title for title in given if not _are_integers(given[title])}
            pieces.append(piece)
        fields = [f.with_type(pa.int64()) if f.name in integers else f for f in self.schema]
        return Files(pa.schema(fields, self.schema.metadata), pieces)


def _check_names(files: Sequence[Piece], schemas: Sequence[pa.Schema]) -> None:
    """Only one column is read for each meaning, so the rows under another name would be lost."""
    first: dict[str, tuple[str, str]] = {}
    for piece, schema in zip(files, schemas, strict=True):
        meanings = headers.recognise(schema.names)
        for meaning in meanings.keys() & {"lon", "lat", "time_s"}:
            own = meanings[meaning][0].title
            title, path = first.setdefault(meaning, (own, piece.file.path))
            if title != own:
                raise UnreadableFile(
                    f"{path} has the column {quoted(title)} where {piece.file.path} has"
                    f" {quoted(own)}. Files that are one table must name their columns alike."
                )


def _are_integers(cells: pa.Array) -> bool:
    return bool(
        pc.all(pc.match_substring_regex(pc.unique(cells), WHOLE_NUMBER), min_count=0).as_py()
    )


def _listed(given: Remote) -> list[Piece]:
    """In a folder or a glob, names that begin with a dot or an underscore are passed over."""
    fs, root = given.fs, given.path
    fs.invalidate_cache()
    if fs.isfile(root):
        return [Piece(given, {})]
    matches = [root]
    if glob.has_magic(root) and not fs.isdir(root):
        matches, root = fs.glob(root), re.split(r"[*?\[]", root)[0].rpartition("/")[0]
    below = sorted({path.removeprefix(root) for each in matches for path in fs.find(each)})
    pieces = [
        Piece(Remote(fs, root + path), _constants(path))
        for path in below
        if not any(part.startswith((".", "_")) for part in PurePosixPath(path).parts)
    ]
    if not pieces:
        raise InvalidInput(f"There is no file at {given.path}.")
    return pieces


def _constants(path: str) -> dict[str, str | None]:
    found = FOLDER_COLUMN.findall(path)
    return {title: None if value == NULL_FOLDER else unquote(value) for title, value in found}


def _opened(whole: Piece) -> Files:
    fs, path = whole.file.fs, whole.file.path
    try:
        with fs.open(path, compression="infer") as file:
            if head_of(file, 4) == PARQUET_MAGIC:
                about = pq.read_metadata(file)
                schema, pieces = about.schema.to_arrow_schema(), list(_pieces(whole, about))
            else:
                schema, pieces = large_csv.schema_of(file), [whole]
    except (pa.ArrowException, TroddenError) as error:
        raise UnreadableFile(f"{path}: {error}") from None
    fields = [field.with_type(plain_type(field.type)) for field in schema]
    fields += [
        pa.field(title, pa.string()) for title in whole.constants if title not in schema.names
    ]
    kept = {key: value for key, value in (schema.metadata or {}).items() if key == b"geo"}
    return Files(pa.schema(fields, kept), pieces)


def _pieces(whole: Piece, about: pq.FileMetaData) -> Iterator[Piece]:
    groups: list[int] = []
    rows = 0
    for index in range(about.num_row_groups):
        groups, rows = [*groups, index], rows + about.row_group(index).num_rows
        if rows >= PIECE_ROWS or index == about.num_row_groups - 1:
            yield replace(whole, row_groups=groups, rows=rows)
            groups, rows = [], 0
