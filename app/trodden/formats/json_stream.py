"""The items of a list in a JSON file of any size, in flat memory."""

import re
from collections.abc import Iterator
from typing import IO, Any

import ijson
import numpy as np

from trodden.domain.errors import UnreadableFile
from trodden.formats import limits
from trodden.formats.text import as_text

CHUNK_CHARS = 2**16
ESCAPE = re.compile(rb"\\.", re.S)
NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


def items(file: IO[bytes], path: str) -> Iterator[Any]:
    """`path` is in ijson's notation, such as "locations.item"."""
    parsed = ijson.sendable_list()
    parser = ijson.items_coro(parsed, path, use_float=True)
    try:
        for chunk in _shallow_chunks(file, path.count(".") + 1):
            parser.send(chunk)
            yield from parsed
            parsed.clear()
        parser.close()
    except (ijson.JSONError, UnicodeError) as error:
        cause = str(error).splitlines()[0][:100].rstrip(".")
        raise UnreadableFile(f"The JSON is cut short or broken: {cause}.") from None


def _shallow_chunks(file: IO[bytes], item_depth: int) -> Iterator[bytes]:
    """The file as UTF-8. ijson sets no limits, so this refuses deep nesting and huge items."""
    depth, in_string, item_bytes = 0, False, 0
    with as_text(file) as text:
        while chunk := text.read(CHUNK_CHARS).encode():
            if (len(chunk) - len(chunk.rstrip(b"\\"))) % 2:
                chunk += text.read(1).encode()
            marks = np.frombuffer(ESCAPE.sub(b"", chunk).translate(None, NOT_STRUCTURE), np.uint8)
            quotes = np.cumsum(marks == ord('"')) + in_string
            brackets = marks[(quotes % 2 == 0) & (marks != ord('"'))]
            depths = depth + np.cumsum(np.where(np.isin(brackets, list(b"[{")), 1, -1))
            limits.check(depths.max(initial=0), limits.MAX_JSON_DEPTH, "levels of nesting")
            item_bytes = 0 if (depths <= item_depth).any() else item_bytes + len(chunk)
            limits.check(item_bytes, limits.MAX_ENTRY_BYTES, "bytes in one entry")
            in_string = bool(quotes[-1] % 2) if len(quotes) else in_string
            depth = int(depths[-1]) if len(depths) else depth
            yield chunk
