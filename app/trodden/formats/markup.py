"""XML of any size, as a stream of elements in flat memory."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import chain
from typing import IO

from lxml import etree

from trodden.domain.errors import TooLarge, UnreadableFile
from trodden.formats.text import as_text

Element = etree._Element
CHUNK_CHARS = 2**16
# A declaration of UTF-8 or UTF-16 is often stale after an editor has saved the file, so only these
# are believed.
DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding=["'](iso-8859-[1-9]5?|windows-125\d)["']""", re.I)
ROOT = re.compile(r"<(?:[\w.-]+:)?(gpx|kml|TrainingCenterDatabase)[\s>/]", re.I)


def _local_name(tag: object) -> str:
    """Without namespace or prefix, and in lower case: writers get all three wrong."""
    return str(tag).rpartition("}")[2].rpartition(":")[2].lower()


local_name: Callable[[object], str] = lru_cache(maxsize=1024)(_local_name)


def parent_name(element: Element) -> str:
    parent = element.getparent()
    return "" if parent is None else local_name(parent.tag)


def elements(file: IO[bytes], root_name: str) -> Iterator[Element]:
    """Each element in document order, with its attributes, text and ancestors but no children."""
    return chain.from_iterable(_batches(file, root_name))


def _batches(file: IO[bytes], root_name: str) -> Iterator[list[Element]]:
    # Recovery lets an undeclared prefix pass; `_check` refuses what is worse.
    parser = etree.XMLPullParser(
        ["start"],
        tag="{*}" + root_name,
        encoding="utf-8",
        recover=True,
        resolve_entities=False,
        remove_blank_text=True,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
    )
    root, seen = None, 0
    for chunk in _chunks(file):
        parser.feed(chunk)
        _check(parser)
        for _, started in parser.read_events():
            root = started if root is None else root
        if root is not None:
            # The newest element may lack the end of its text, so it waits for the next batch.
            batch = list(root.iter(etree.Element))[seen:-1]
            yield batch
            batch.clear()
            seen = _prune(root)
    last = parser.close()
    _check(parser, at_end=True)
    yield list(last.iter(etree.Element))[seen:]


def _chunks(file: IO[bytes]) -> Iterator[str]:
    file.seek(0)
    declared = DECLARED.match(file.read(1024))
    with as_text(file, declared[1].decode() if declared else None) as text:
        chunk = text.read(CHUNK_CHARS).lstrip()
        while chunk:
            if "<!ENTITY" in chunk:
                raise UnreadableFile("The file declares XML entities, which are not allowed.")
            # Devices and DOS editors pad files with these.
            yield chunk.rstrip("\0\x1a")
            chunk = text.read(CHUNK_CHARS)


def _check(parser: "etree.XMLPullParser[Element]", at_end: bool = False) -> None:
    for error in parser.feed_error_log.filter_from_fatals():
        cause = re.split(r", (use|try) XML_PARSE", error.message)[0].strip()
        if error.type_name == "ERR_RESOURCE_LIMIT":
            raise TooLarge(f"The XML is past a limit of nesting or size. {cause}.")
        state = "is cut short or broken" if at_end else "is broken"
        raise UnreadableFile(f"The XML {state} at line {error.line}: {cause}.")


def _prune(root: Element) -> int:
    """Drops all but the path to the newest element, and counts that element's ancestors."""
    depth = 0
    while len(root):
        del root[:-1]
        root, depth = root[0], depth + 1
    return depth
