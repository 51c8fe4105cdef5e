"""Zips and gzips, however nested, as the files inside them."""

import gzip
import io
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePosixPath
from tempfile import SpooledTemporaryFile
from typing import IO, NoReturn, cast

from trodden.domain.errors import TooLarge, TroddenError, UnreadableFile
from trodden.formats import limits
from trodden.formats.archives import apple, strava, takeout
from trodden.formats.archives.labels import Contents, Label
from trodden.formats.text import head_of

# Larger files are unpacked to disk.
IN_MEMORY_BYTES = 16 * limits.MB
CHUNK_BYTES = limits.MB
HEAD_BYTES = 1024
GZIP = b"\x1f\x8b"
# A zip begins with a member, or with its end if it has none.
ZIP = (b"PK\x03\x04", b"PK\x05\x06")
# Exports hold photos, videos and pages by the thousand, and none is worth unpacking.
MEDIA = {".jpg", ".jpeg", ".png", ".gif", ".heic", ".webp", ".mp4", ".mov", ".pdf", ".html"}
MEDIA |= {".xlsx", ".docx", ".ods"}
# What zipfile and gzip raise on bad bytes.
DAMAGED = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
    OverflowError,
)


class Bomb(TooLarge):
    """An upload that is past a limit as a whole. None of its further members are read."""


class Budget:
    """What may still be unpacked from one upload, over all its layers."""

    def __init__(self, packed_bytes: int) -> None:
        self._bytes = self._limit = min(_plausible(packed_bytes), limits.MAX_UNPACKED_BYTES)
        self._members = limits.MAX_ARCHIVE_MEMBERS

    def spend(self, unpacked_bytes: int, members: int = 0) -> None:
        self._bytes -= unpacked_bytes
        self._members -= members
        if self._bytes < 0:
            raise Bomb(f"The archive unpacks to more than its limit of {self._limit:,} bytes.")
        if self._members < 0:
            raise Bomb(f"The archive has more than {limits.MAX_ARCHIVE_MEMBERS:,} files.")

    def spent_on(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self.spend(len(chunk))
            yield chunk


@dataclass(frozen=True)
class Member:
    """A file that is no zip. It can be opened until the next member is asked for."""

    # Its place in the upload, and empty for the upload itself.
    path: str
    # Opens the bytes as they were sent, which may be gzipped.
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    budget: Budget
    label: Label | None = None
    # How far through the upload its end lies, from 0 to 1.
    progress: float = 1.0


def size_of(file: IO[bytes]) -> int:
    return file.seek(0, io.SEEK_END)


def is_packed(file: IO[bytes]) -> bool:
    return head_of(file, 4).startswith((GZIP, *ZIP))


def members(file: IO[bytes]) -> Iterator[Member]:
    """The file itself, or the files in it. A damaged one raises its error when it is opened."""
    whole = Member("", lambda: nullcontext(file), Budget(size_of(file)))
    return _within(whole, 0.0, 1) if _is_zip(head_of(file, HEAD_BYTES)) else iter([whole])


@contextmanager
def gunzipped(file: IO[bytes], budget: Budget) -> Iterator[IO[bytes]]:
    """The file with each layer of gzip taken off."""
    with ExitStack() as stack:
        for _ in range(limits.MAX_ARCHIVE_DEPTH + 1):
            if head_of(file, 2) != GZIP:
                yield file
                return
            file = stack.enter_context(_spooled(budget.spent_on(_gzip_chunks(file))))
    raise _too_deep()


def _is_zip(head: bytes) -> bool:
    if head.startswith(GZIP):
        with suppress(zlib.error):
            head = zlib.decompressobj(31).decompress(head, 4)
    return head.startswith(ZIP)


def _within(outer: Member, start: float, depth: int) -> Iterator[Member]:
    """The members of the zip `outer`, which spans the upload from `start` to its own progress."""
    try:
        if depth > limits.MAX_ARCHIVE_DEPTH:
            raise _too_deep()
        with outer.open() as packed, gunzipped(packed, outer.budget) as file:
            with _reporting_damage():
                archive = zipfile.ZipFile(cast(IO[bytes], _ShortReads(file)))
            yield from _listed(archive, outer, start, depth)
    except TroddenError as error:
        if isinstance(error, Bomb) and depth > 1:
            raise
        yield replace(outer, open=partial(_raise, error))


def _listed(archive: zipfile.ZipFile, outer: Member, start: float, depth: int) -> Iterator[Member]:
    def opener(entry: zipfile.ZipInfo) -> AbstractContextManager[IO[bytes]]:
        return _spooled(chunks(entry))

    def chunks(entry: zipfile.ZipInfo) -> Iterator[bytes]:
        return outer.budget.spent_on(_entry_chunks(archive, entry, CHUNK_BYTES))

    outer.budget.spend(0, len(archive.infolist()))
    if depth == 1 and "xl/workbook.xml" in archive.namelist():
        raise UnreadableFile("The file is an Excel workbook. Save it as CSV.")
    entries = list(filter(_worth_reading, archive.infolist()))
    contents = Contents()
    strava.describe(contents, entries, chunks)
    apple.describe(contents, entries, chunks)
    takeout.describe(contents, entries)
    share = (outer.progress - start) / max(1, sum(entry.compress_size + 1 for entry in entries))
    for entry in entries:
        path = f"{outer.path}/{entry.filename}" if outer.path else entry.filename
        end = start + share * (entry.compress_size + 1)
        label = contents.labels.get(entry.filename)
        member = Member(path, partial(opener, entry), outer.budget, label, end)
        if _is_zip(_entry_head(archive, entry)):
            yield from _within(member, start, depth + 1)
        elif entry.filename not in contents.ignored:
            yield member
        start = end


def _raise(error: TroddenError) -> NoReturn:
    raise error


def _too_deep() -> TooLarge:
    return TooLarge(f"Archives are nested more than {limits.MAX_ARCHIVE_DEPTH} deep.")


def _worth_reading(entry: zipfile.ZipInfo) -> bool:
    path = PurePosixPath(entry.filename)
    # macOS adds a "._" file of metadata beside each file.
    metadata = path.name.startswith("._")
    return bool(path.name) and not (entry.is_dir() or metadata or path.suffix.lower() in MEDIA)


class _ShortReads:
    """A file that refuses a long read, which is how zipfile would load a huge list of members."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable

    def read(self, count: int = -1) -> bytes:
        limits.check(count, limits.MAX_LISTING_BYTES, "bytes in a zip's list of files")
        return self._file.read(count)


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except TroddenError:
        raise
    except DAMAGED as error:
        raise UnreadableFile(f"The archive is cut short or damaged: {error}.") from None


def _plausible(packed_bytes: int) -> int:
    return limits.FREE_UNPACKED_BYTES + limits.MAX_UNPACKED_RATIO * packed_bytes


def _check_unpacked(unpacked_bytes: int, packed_bytes: int) -> None:
    limits.check(unpacked_bytes, limits.MAX_MEMBER_BYTES, "unpacked bytes in one file")
    if unpacked_bytes > _plausible(packed_bytes):
        raise TooLarge(
            f"The file unpacks to over {limits.MAX_UNPACKED_RATIO} times its size, like a bomb."
        )


def _entry_head(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    try:
        return next(_entry_chunks(archive, entry, HEAD_BYTES), b"")
    except TroddenError:
        return b""


def _entry_chunks(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, size: int) -> Iterator[bytes]:
    # zipfile stops at the size that the entry states.
    _check_unpacked(entry.file_size, entry.compress_size)
    if entry.flag_bits & 1:
        raise UnreadableFile("The file is encrypted.")
    # It unpacks the other methods with no bound on memory.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UnreadableFile("The file is packed by a method other than Deflate. Zip it again.")
    with _reporting_damage(), archive.open(entry) as stream:
        yield from iter(partial(stream.read, size), b"")


def _gzip_chunks(file: IO[bytes]) -> Iterator[bytes]:
    with _reporting_damage(), gzip.GzipFile(fileobj=file, mode="rb") as stream:
        while chunk := stream.read(CHUNK_BYTES):
            _check_unpacked(stream.tell(), file.tell())
            yield chunk


@contextmanager
def _spooled(chunks: Iterator[bytes]) -> Iterator[IO[bytes]]:
    with SpooledTemporaryFile(IN_MEMORY_BYTES) as file:
        for chunk in chunks:
            file.write(chunk)
        file.seek(0)
        yield file
