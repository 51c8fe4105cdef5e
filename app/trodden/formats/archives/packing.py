"""Writing zips: an export, and the files and folders that one import brings."""

import io
import os
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from trodden.formats.archives.archive import CHUNK_BYTES, MEDIA

Entry = tuple[str, Iterable[bytes]]


def zip_chunks(files: Iterable[Entry], level: int = 1) -> Iterator[bytes]:
    """A zip of (name, content), piece by piece in flat memory. Level 0 does not compress."""
    pending = _Pending()
    with zipfile.ZipFile(pending, "w", zipfile.ZIP_DEFLATED, compresslevel=level) as archive:
        for name, content in files:
            with archive.open(name, "w", force_zip64=True) as member:
                for chunk in content:
                    member.write(chunk)
                    yield pending.taken()
    yield pending.taken()


class _Pending(io.RawIOBase):
    """What zipfile has written since it was last taken."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def write(self, data: Any) -> int:
        self._chunks.append(bytes(data))
        return len(data)

    def taken(self) -> bytes:
        chunks, self._chunks = self._chunks, []
        return b"".join(chunks)


@contextmanager
def as_one_file(paths: Sequence[Path]) -> Iterator[IO[bytes]]:
    """A single file as it is, or else a zip of the files and of all below the folders."""
    if len(paths) == 1 and paths[0].is_file():
        with paths[0].open("rb") as file:
            yield file
        return
    found = dict.fromkeys(file for path in paths for file in _files_at(path))
    entries = ((os.fsencode(file).decode(errors="replace"), _chunks(file)) for file in found)
    with TemporaryFile() as packed:
        packed.writelines(zip_chunks(entries, level=0))
        yield packed


def _files_at(path: Path) -> list[Path]:
    below = sorted(path.rglob("*")) if path.is_dir() else [path]
    return [file for file in below if file.is_file() and file.suffix.lower() not in MEDIA]


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.read, CHUNK_BYTES), b"")
