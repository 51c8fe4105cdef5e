"""Whatever the caller gives for a table, as rows."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trodden.domain.errors import InvalidInput
from trodden.domain.extras import extra
from trodden.formats.tables import dataframes
from trodden.formats.tables.layout import plain_type
from trodden.formats.text import quoted
from trodden.tables.files import Files
from trodden.tables.local import LocalRows
from trodden.tables.options import Options, check
from trodden.tables.paths import Remote
from trodden.tables.rows import Rows

# A pandas or Dask DataFrame, whatever gives an Arrow table, or one or several paths, globs or URLs.
Source = Any
Titles = str | Sequence[str] | None


def rows_of(source: Source, keys: Sequence[str], options: Options) -> Rows:
    check(options)
    scheduler = options.get("scheduler")
    if is_dask(source):
        return _cluster().of_frame(source, scheduler)  # type: ignore[no-any-return]
    in_memory = isinstance(source, pd.DataFrame) or hasattr(source, "__arrow_c_stream__")
    if in_memory and scheduler:
        raise InvalidInput("A cluster takes files or a Dask DataFrame, and not a table in memory.")
    if isinstance(source, pd.DataFrame):
        schema = dataframes.schema_of(source)
        return LocalRows(
            schema, lambda s: [dataframes.table_of(source, s.names)], len(source), options
        )
    if in_memory:
        table = pa.table(source)
        return LocalRows(table.schema, lambda s: [table.select(s.names)], len(table), options)
    locations = source if isinstance(source, list | tuple) else [source]
    if not locations or not all(isinstance(each, str | PathLike) for each in locations):
        raise InvalidInput(f"A {type(source).__name__} is no DataFrame, and no path of a table.")
    files = Files.at(locations, keys, options)
    for output in outputs_of(options, "").values():
        if any(output.holds(piece.file) for piece in files.pieces):
            raise InvalidInput(f"{output.path} is one of the inputs. Write to another file.")
    return (
        _cluster().of_files(files, scheduler) if scheduler else LocalRows.of_files(files, options)
    )


def is_dask(source: Source) -> bool:
    return hasattr(source, "__dask_graph__")


def _cluster() -> Any:
    with extra("dask"):
        from trodden.tables.cluster import DaskRows
    return DaskRows


def outputs_of(options: Options, main: str) -> dict[str, Remote]:
    """Where each table is to be written. A lone path is for the `main` one."""
    output = options.get("output")
    paths = {} if output is None else output if isinstance(output, Mapping) else {main: output}
    outputs = {name: Remote.of(path, options) for name, path in paths.items()}
    if len({each.path for each in outputs.values()}) < len(outputs):
        raise InvalidInput("Each table needs an output of its own.")
    for each in outputs.values():
        each.check_output()
    return outputs


def listed(titles: Titles) -> list[str]:
    if isinstance(titles, pd.Series):
        raise InvalidInput("Give the name of a column to group by, and not its values.")
    is_one = isinstance(titles, str | int)
    return [] if titles is None else [str(titles)] if is_one else list(map(str, titles))


def titles_in(schema: pa.Schema, titles: Sequence[str]) -> list[str]:
    """The columns as the table spells them, each once."""
    spellings = {name.strip().casefold(): name for name in reversed(schema.names)}
    found = []
    for title in titles:
        name = title if title in schema.names else spellings.get(title.strip().casefold())
        if name is None:
            raise InvalidInput(
                f"The table has no column {quoted(title)}; its columns are"
                f" {', '.join(map(quoted, schema.names[:20]))}."
            )
        found.append(name)
    return list(dict.fromkeys(found))


def key_type(field: pa.Field) -> pa.DataType:
    """One type for a column to group by, whichever each piece has."""
    kind = plain_type(field.type)
    if pa.types.is_nested(kind):
        raise InvalidInput(f"The column {quoted(field.name)} holds no plain values to group by.")
    is_text = pa.types.is_null(kind) or kind in (pa.string(), pa.string_view())
    return pa.large_string() if is_text else kind


def as_key(values: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    """With the `key_type`. NaN is no key, as in pandas, and -0.0 is 0.0."""
    if pa.types.is_dictionary(values.type):
        chunks = (each.dictionary.cast(kind).take(each.indices) for each in values.chunks)
        values = pa.chunked_array(chunks, kind)
    values = values.cast(kind)
    if pa.types.is_floating(kind):
        return pc.if_else(pc.is_nan(values), None, pc.add(values, pa.scalar(0, kind)))
    return values
