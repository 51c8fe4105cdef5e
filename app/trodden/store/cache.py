"""Copies of stored files in the data folder, mapped into memory so that processes share them.

A copy is named after its content, so no other database's file is ever mistaken for it.
"""

import hashlib
import logging
import mmap
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock

from trodden.domain.errors import Unavailable
from trodden.settings import Settings
from trodden.store import files
from trodden.store.postgres.database import Database

SUFFIX = ".graph"

log = logging.getLogger(__name__)


def digest_of(content: bytes | mmap.mmap) -> str:
    return hashlib.sha256(content).hexdigest()


def mapped(db: Database, file_id: int, digest: str) -> bytes | mmap.mmap:
    """The file's content. A copy that is missing or damaged is made again."""
    path = _folder() / f"{digest}{SUFFIX}"
    try:
        content = _intact(path, digest) or _copy(db, file_id, path, digest)
    except sa.exc.NoResultFound:
        content = None
    except OSError as error:
        log.warning("Cannot write %s (%s), so this process keeps its own", path, error.strerror)
        content = b"".join(files.stream(db, file_id))
    if not content:
        raise Unavailable("The network was replaced or deleted while it was loading. Try again.")
    return content


def keep_only(digests: Collection[str]) -> None:
    """A process that has mapped a file keeps it even so."""
    for path in _folder().glob(f"*{SUFFIX}"):
        if path.stem not in digests:
            with suppress(OSError):
                path.unlink()


def _folder() -> Path:
    return Settings.read().data_dir / "networks"


def _intact(path: Path, digest: str) -> mmap.mmap | None:
    with suppress(FileNotFoundError, ValueError), path.open("rb") as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if digest_of(content) == digest:
            return content
    return None


def _copy(db: Database, file_id: int, path: Path, digest: str) -> bytes | mmap.mmap | None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name("lock")):
        if content := _intact(path, digest):
            return content
        draft = path.with_name("draft")
        with draft.open("wb") as file:
            file.writelines(files.stream(db, file_id))
        if content := _intact(draft, digest):
            draft.replace(path)
        return content
