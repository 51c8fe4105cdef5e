"""Files of any size, kept in the database in compressed chunks so that every machine has them."""

import io
from collections.abc import Iterator, Sequence
from functools import partial
from typing import IO

import sqlalchemy as sa
import zstandard

from trodden.domain.errors import NotFound
from trodden.store.postgres.database import (
    Database,
    Tx,
    among,
    belongs_to,
    created_at_column,
    driver,
    id_column,
    metadata,
)

CHUNK_BYTES = 4 << 20

files = sa.Table("files", metadata, id_column(), created_at_column())
chunks = sa.Table(
    "file_chunks",
    metadata,
    belongs_to("file_id", "files.id", primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("data", sa.LargeBinary, nullable=False),
)
# Most files have one chunk, and take one statement.
_ADD = sa.text("""
    WITH file AS (INSERT INTO files DEFAULT VALUES RETURNING id)
    INSERT INTO file_chunks (file_id, position, data) SELECT id, 0, :data FROM file
    RETURNING file_id
""")
_CHUNK = "SELECT data FROM file_chunks WHERE file_id = %s AND position = %s"


def add(tx: Tx, content: bytes | IO[bytes]) -> int:
    """Store a file, in flat memory, and give its id."""
    source = io.BytesIO(content) if isinstance(content, bytes) else content
    compress = partial(zstandard.compress, level=1)
    file_id: int = tx.execute(_ADD, {"data": compress(source.read(CHUNK_BYTES))}).scalar_one()
    for position, data in enumerate(map(compress, iter(lambda: source.read(CHUNK_BYTES), b"")), 1):
        tx.execute(chunks.insert(), {"file_id": file_id, "position": position, "data": data})
    return file_id


def stream(db: Database, file_id: int) -> Iterator[bytes]:
    """The file's bytes, with no connection held between chunks."""
    of_file = chunks.c.file_id == file_id
    with db.connect() as tx:
        count = tx.execute(sa.select(sa.func.count()).where(of_file)).scalar_one()
    for position in range(count):
        with db.connect() as tx:
            # As text, bytes travel in hexadecimal, at twice the size.
            row = driver(tx).execute(_CHUNK, (file_id, position), binary=True).fetchone()
        if row is None:
            raise NotFound("The file was deleted while it was being read.")
        yield zstandard.decompress(row[0])


def delete_unused(tx: Tx, file_ids: Sequence[int]) -> None:
    """Delete those of the files that no table needs, by a key that would forbid it."""
    references = [
        key.parent
        for table in metadata.tables.values()
        for key in table.foreign_keys
        if key.references(files) and key.ondelete is None
    ]
    unused = [~sa.exists().where(column == files.c.id) for column in references]
    tx.execute(files.delete().where(among(files.c.id, file_ids), *unused))
