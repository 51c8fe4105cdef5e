"""The whole database as one file, and back.

A backup is a zip of `manifest.json` and, for each table, its rows in COPY's text format under
Zstandard. Unlike pg_dump's output it needs no client programs, and moves between any versions of
PostgreSQL and PostGIS, since the migrations build the schema.
"""

import logging
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import orjson
import sqlalchemy as sa
import zstandard
from psycopg import sql

from trodden.domain.errors import Conflict, UnreadableFile
from trodden.store import jobs
from trodden.store.postgres import locks, migrate
from trodden.store.postgres.database import Database, Tx, driver

MANIFEST = "manifest.json"
BLOCK_BYTES = 1 << 20
FOR_COPYING = "SET LOCAL statement_timeout = 0"
# The statements that drop and make each plain index and foreign key of some tables.
_INDEXES_AND_KEYS = sa.text("""
    SELECT format('DROP INDEX %s', indexrelid::regclass), pg_get_indexdef(indexrelid), indexrelid
    FROM pg_index WHERE NOT indisunique AND indrelid = ANY(CAST(:tables AS regclass[]))
    UNION ALL
    SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
        format('ALTER TABLE %s ADD CONSTRAINT %I ', conrelid::regclass, conname)
            || pg_get_constraintdef(oid),
        oid
    FROM pg_constraint WHERE contype = 'f' AND conrelid = ANY(CAST(:tables AS regclass[]))
    ORDER BY 3
""")

log = logging.getLogger(__name__)


def write(db: Database, file: IO[bytes]) -> None:
    """One moment's state, while the service runs on."""
    with (
        db.connect().execution_options(isolation_level="REPEATABLE READ") as tx,
        zipfile.ZipFile(file, "w") as archive,
    ):
        tx.exec_driver_sql(FOR_COPYING)
        if (revision := migrate.revision(tx)) is None:
            raise Conflict("This database has never held trodden's data.")
        tables = _tables(tx)
        for table, columns in tables.items():
            with (
                archive.open(f"{table}.zst", "w", force_zip64=True) as member,
                zstandard.ZstdCompressor(level=1).stream_writer(member) as rows,
                driver(tx).cursor().copy(_copy(table, columns, "TO STDOUT")) as copy,
            ):
                for block in copy:
                    rows.write(block)
        sequences = tx.exec_driver_sql(
            "SELECT sequencename, last_value FROM pg_sequences"
            " WHERE schemaname = current_schema AND last_value IS NOT NULL"
        )
        ours = {name: last for name, last in sequences if migrate.is_ours(name)}
        manifest = {"revision": revision, "tables": tables, "sequences": ours}
        archive.writestr(MANIFEST, orjson.dumps(manifest))


def restore(db: Database, file: IO[bytes]) -> None:
    """All or nothing, into a database with no data. An older backup is then migrated."""
    try:
        with zipfile.ZipFile(file) as archive, db.begin() as tx:
            tx.exec_driver_sql(FOR_COPYING)
            manifest = orjson.loads(archive.read(MANIFEST))
            _prepare(tx, manifest["revision"])
            _fill(tx, archive, manifest)
            migrate.upgrade(tx)
            jobs.requeue_unfinished(tx)
            tx.exec_driver_sql("ANALYZE")
    except (zipfile.BadZipFile, zstandard.ZstdError, KeyError, orjson.JSONDecodeError) as error:
        raise UnreadableFile(f"The file is no trodden backup, or is damaged: {error}") from error


def _prepare(tx: Tx, revision: str) -> None:
    locks.lock(tx, "migrations")
    if revision not in migrate.known_revisions():
        raise Conflict("A newer trodden made this backup. Upgrade trodden.")
    filled = (tx.scalar(sa.select(sa.exists().select_from(sa.table(name)))) for name in _tables(tx))
    if migrate.revision(tx) not in (None, revision) or any(filled):
        raise Conflict(
            "The database is already in use, and a restore replaces nothing. Point TRODDEN_DATA_DIR"
            " or TRODDEN_DATABASE_URL at a new one."
        )
    migrate.upgrade(tx, revision)


def _fill(tx: Tx, archive: zipfile.ZipFile, manifest: dict[str, Any]) -> None:
    # The schema may have held others' tables, such as the styles and layers that QGIS saves.
    ours = [table for table in _tables(tx) if table in manifest["tables"]]
    if others := sorted(set(manifest["tables"]).difference(ours)):
        log.warning("These tables are not trodden's, and are left out: %s", ", ".join(others))
    with _indexed_and_checked_afterwards(tx, ours):
        for table in ours:
            statement = _copy(table, manifest["tables"][table], "FROM STDIN")
            with (
                archive.open(f"{table}.zst") as member,
                zstandard.ZstdDecompressor().stream_reader(member) as rows,
                driver(tx).cursor().copy(statement) as copy,
            ):
                while block := rows.read(BLOCK_BYTES):
                    copy.write(block)
    # This does nothing for a sequence that is not there.
    set_sequence = sa.text("SELECT setval(to_regclass(quote_ident(:name)), :last)")
    for name, last in manifest["sequences"].items():
        tx.execute(set_sequence, {"name": name, "last": last})


@contextmanager
def _indexed_and_checked_afterwards(tx: Tx, tables: list[str]) -> Iterator[None]:
    """Doing so for all rows at once takes about half the time of doing it for each in turn."""
    found = tx.execute(_INDEXES_AND_KEYS, {"tables": tables}).all()
    for drop, _, _ in found:
        driver(tx).execute(drop)
    yield
    for _, make, _ in found:
        driver(tx).execute(make)


def _tables(tx: Tx) -> dict[str, list[str]]:
    """The stored columns of each table, those that others refer to first."""
    # The search path may reach other schemas, as it does `tiger` in PostGIS's Docker image.
    stored = tx.exec_driver_sql(
        "SELECT table_name, array_agg(column_name::text ORDER BY ordinal_position)"
        " FROM information_schema.columns"
        " WHERE table_schema = current_schema AND is_generated = 'NEVER' GROUP BY table_name"
    )
    columns = {table: names for table, names in stored if migrate.is_ours(table)}
    in_order = [table for table, _ in sa.inspect(tx).get_sorted_table_and_fkc_names() if table]
    return {str(table): columns[table] for table in in_order if table in columns}


def _copy(table: str, columns: list[str], direction: str) -> sql.Composed:
    names = sql.SQL(", ").join(map(sql.Identifier, columns))
    return sql.SQL("COPY {} ({}) {}").format(sql.Identifier(table), names, sql.SQL(direction))
