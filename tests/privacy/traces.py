"""What the database holds, read from its catalogue, so that no table or column is passed over."""

import re

import numpy as np
import shapely
import zstandard

from trodden.analysis.heat import block_at
from trodden.store.activities import fixes

ZSTANDARD = b"\x28\xb5\x2f\xfd"
_COLUMNS = """
    SELECT c.table_name, column_name, udt_name
    FROM information_schema.columns c
    JOIN information_schema.tables USING (table_schema, table_name)
    WHERE table_schema = 'public' AND table_type = 'BASE TABLE' AND table_name <> 'spatial_ref_sys'
"""


def columns_as_text(db):
    """All the values of each column, with shapes, fixes and compressed files spelt out."""
    with db.connect() as tx:
        for table, column, kind in tx.exec_driver_sql(_COLUMNS).all():
            cast = "bytea" if kind in ("bytea", "geometry") else "text"
            query = f'SELECT "{column}"::{cast} FROM {table} WHERE "{column}" IS NOT NULL'
            values = tx.exec_driver_sql(query).scalars()
            yield f"{table}.{column}", "\n".join(_as_text(each, kind) for each in values)


def _as_text(value, kind):
    if kind == "geometry":
        return shapely.from_wkb(value).wkt
    if kind != "bytea":
        return value
    if value[1:5] == ZSTANDARD:
        lon_lat = fixes.decode(value).lon_lat
        return "" if lon_lat is None else str(lon_lat.tolist())
    return (zstandard.decompress(value) if value[:4] == ZSTANDARD else value).decode("latin-1")


def holding_text(db, text):
    return {column for column, values in columns_as_text(db) if text in values}


def holding_longitude(db, west, east):
    """The columns with a number in this range, as degrees or as ten-millionths."""

    def holds(text):
        numbers = np.array(re.findall(r"(?<![\w.:])\d+\.?\d*(?![\w.])", text), float)
        return any(((west < each) & (each < east)).any() for each in (numbers, numbers / 1e7))

    return {column for column, values in columns_as_text(db) if holds(values)}


def holding_heat(db, z, x, y):
    """The heat map's columns with cells in this tile, which are numbers rather than degrees."""
    block = block_at(z, x, y)
    first, stop = block.span
    held = {
        "heat_traces.cells": f"heat_traces WHERE last_cell >= {first} AND first_cell < {stop}",
        "heat_sums.cells": f"heat_sums WHERE block = {block.key}",
    }
    with db.connect() as tx:
        return {name for name in held if tx.exec_driver_sql(f"SELECT 1 FROM {held[name]}").first()}


def contents(db):
    """The name, size and hash of each table of users' data, but for ids and dates of writing."""
    logs = ("procrastinate_", "job", "events", "athlete_deletions", "activity_receipts")
    with db.connect() as tx:
        tables = {
            table for table, _, _ in tx.exec_driver_sql(_COLUMNS) if not table.startswith(logs)
        }
        row = "to_jsonb(t) - '{id,created_at}'::text[]"
        hashes = (
            f"SELECT '{table}', count(*), md5(string_agg(r, '' ORDER BY r))"
            f" FROM (SELECT ({row})::text AS r FROM {table} t) AS rows"
            for table in tables
        )
        return set(map(tuple, tx.exec_driver_sql(" UNION ALL ".join(hashes))))
