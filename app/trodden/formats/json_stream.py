"""JSON: a small document whole, or the items of one of any size in flat memory."""

import re
from collections.abc import Callable, Container, Iterator
from functools import partial
from typing import IO, Any

import ijson
import numpy as np
import orjson

from trodden.domain.arrays import Ints
from trodden.domain.errors import UnreadableFile
from trodden.formats import limits
from trodden.formats.text import as_text, utf8_chunks

CHUNK_CHARS = 2**16
# The list that `objects` walks may lie this deep. Anything deeper is one entry, with a size limit.
MAX_LIST_DEPTH = 4
ESCAPE = re.compile(rb"\\.", re.S)
NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


def items(file: IO[bytes], path: str) -> Iterator[Any]:
    """`path` is in ijson's notation, such as "locations.item"."""
    return _parsed(file, partial(ijson.items_coro, prefix=path), path.count(".") + 1)


def objects(file: IO[bytes], keys: Container[str]) -> Iterator[dict[str, Any]]:
    """Each object at any depth, as it ends, with those of the keys that hold plain values."""
    unfinished: list[dict[str, Any]] = []
    key = None
    for event, value in _parsed(file, ijson.basic_parse_coro, MAX_LIST_DEPTH):
        if event == "start_map":
            unfinished.append({})
        elif event == "end_map":
            yield unfinished.pop()
        elif key is not None and value is not None:
            unfinished[-1][key] = value
        key = value if event == "map_key" and value in keys else None


def loads(json: bytes) -> Any:
    """A whole document. Raises orjson's error."""
    try:
        return orjson.loads(json)
    except orjson.JSONDecodeError:
        return orjson.loads(_with_nulls(json))


def _with_nulls(json: bytes) -> bytes:
    """Python and others write NaN for a missing number, which JSON lacks. Strings change too."""
    return (
        json.replace(b"NaN", b"null").replace(b"-Infinity", b"null").replace(b"Infinity", b"null")
    )


def _parsed(file: IO[bytes], coroutine: Callable[..., Any], item_depth: int) -> Iterator[Any]:
    parsed = ijson.sendable_list()
    parser = coroutine(parsed, use_float=True)
    try:
        for chunk in _shallow_chunks(file, item_depth):
            parser.send(chunk)
            yield from parsed
            parsed.clear()
        parser.close()
    except (ijson.JSONError, UnicodeError) as error:
        cause = str(error).splitlines()[0][:100].rstrip(".")
        raise UnreadableFile(f"The JSON is cut short or broken: {cause}.") from None


def _shallow_chunks(file: IO[bytes], item_depth: int) -> Iterator[bytes]:
    """The file as UTF-8. ijson sets no limits, so this refuses deep nesting and huge items."""
    depth, item_bytes, unclosed = 0, 0, b""
    for chunk in map(_with_nulls, _between_words(utf8_chunks(as_text(file), CHUNK_CHARS))):
        steps, unclosed = _nesting(unclosed + chunk)
        depths = depth + np.cumsum(steps, dtype=np.int64)
        limits.check(depths.max(initial=0), limits.MAX_JSON_DEPTH, "levels of nesting")
        item_bytes = 0 if (depths <= item_depth).any() else item_bytes + len(chunk)
        limits.check(item_bytes, limits.MAX_ENTRY_BYTES, "bytes in one entry")
        depth += int(steps.sum())
        yield chunk


def _between_words(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Cut so that no word of `_with_nulls` is cut. None is empty, which would end ijson's input."""
    held = b""
    for chunk in chunks:
        text = held + chunk
        cut = max(len(text.rstrip(b"-InfinityNaN")), len(text) - len(b"-Infinity"))
        if cut:
            yield text[:cut]
        held = text[cut:]
    if held:
        yield held


def _nesting(json: bytes) -> tuple[Ints, bytes]:
    """+1 or -1 for each bracket outside strings, and the quote and backslash that are left open."""
    unescaped = ESCAPE.sub(b"", json)
    pieces = unescaped.translate(None, NOT_STRUCTURE).split(b'"')
    brackets = np.frombuffer(b"".join(pieces[::2]), np.uint8)
    unclosed = b'"' * (len(pieces) % 2 == 0) + b"\\" * unescaped.endswith(b"\\")
    return np.where(np.isin(brackets, list(b"[{")), 1, -1), unclosed
