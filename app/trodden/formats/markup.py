"""XML of any size, as a stream of elements in flat memory."""

import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from itertools import chain, pairwise
from typing import IO, NamedTuple, TypeAlias

from lxml import etree

from trodden.domain.errors import TooLarge, UnreadableFile
from trodden.formats import limits
from trodden.formats.text import as_text, head_of
from trodden.formats.tracks.raw import Hints, RawTrack

Element = etree._Element
Parser: TypeAlias = "etree.XMLPullParser[Element]"
Reader = Callable[[IO[bytes], Hints], list[RawTrack]]
CHUNK_CHARS = 2**17
# A declaration of UTF-8 or UTF-16 is often stale after an editor has saved the file, so only these
# are believed.
DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding=["'](iso-8859-[1-9]5?|windows-125\d)["']""", re.I)
DECLARATION = re.compile(r"\s*(<\?xml\s[^>]*>)?")
ROOT = re.compile(r"<(?:[\w.-]+:)?(gpx|kml|TrainingCenterDatabase)[\s>/]", re.I)


class Run(NamedTuple):
    """Those children of a list that the parser has reached."""

    parent: Element
    # A last child that may not have ended yet, and so comes again with the next run.
    unfinished: Element | None


def _local_name(tag: object) -> str:
    """Without namespace or prefix, and in lower case: writers get all three wrong."""
    return str(tag).rpartition("}")[2].rpartition(":")[2].lower()


local_name: Callable[[object], str] = lru_cache(maxsize=1024)(_local_name)


def parent_name(element: Element) -> str:
    parent = element.getparent()
    return "" if parent is None else local_name(parent.tag)


def read(reader: Reader, file: IO[bytes], hints: Hints) -> list[RawTrack]:
    """lxml keeps every name that a thread has parsed until the thread ends.

    So a thread that has met too many leaves each further file to a thread of its own.
    """
    if _names.count() < limits.MAX_XML_NAMES:
        return reader(file, hints)
    with ThreadPoolExecutor(1) as own:
        return own.submit(reader, file, hints).result()


class _Names(threading.local):
    """The names that lxml keeps for the current thread."""

    def __init__(self) -> None:
        # A thread that counts before its first parse would share the main thread's, with no lock.
        etree.fromstring(b"<gpx/>")

    def count(self) -> int:
        return int(etree.memory_debugger.dict_size())  # type: ignore[attr-defined]


_names = _Names()


def elements(file: IO[bytes], list_name: str = "") -> Iterator[tuple[str, Element | Run]]:
    """Each element in document order, after its local name.

    It has its attributes, text and ancestors, but perhaps no children. Those of an element called
    `list_name` follow it as runs.
    """
    count, runs = 0, 0
    seen: set[Element] = set()
    for root, path in _growing_tree(file, list_name):
        walker = etree.iterwalk(root, ["start"])
        for _, element in walker:
            # The newest element may lack the end of its text, so it waits for the next walk.
            if path and element is path[-1]:
                break
            name = local_name(element.tag)
            if element not in seen:
                count += 1
                yield name, element
            if name == list_name:
                walker.skip_subtree()
                limits.check(runs := runs + 1, limits.MAX_TRACKS, "lists of points")
                yield name, Run(element, path[-1] if element in path else None)
        limits.check(count, limits.MAX_XML_ELEMENTS, "XML elements outside points")
        seen = set(path[:-1])


def _growing_tree(file: IO[bytes], list_name: str) -> Iterator[tuple[Element, list[Element]]]:
    """After each chunk, the root and the path to what may not have ended. The rest is freed."""
    parser = _parser()
    try:
        yield from _fed(parser, file, list_name)
    except BaseException:
        # Until it is closed, the parser and its tree refer to each other and outlive the error.
        with suppress(etree.XMLSyntaxError):
            parser.close()
        raise
    root = parser.close()
    _check(parser, at_end=True)
    if root is not None:
        yield root, []


def _fed(
    parser: Parser, file: IO[bytes], list_name: str
) -> Iterator[tuple[Element, list[Element]]]:
    """Feeds all chunks, and stops to show the tree after each but the last."""
    instructions: list[Element] = []
    path: list[Element] = []
    held_bytes, earlier_names = 0, _names.count()
    for chunk, following in pairwise(chain(_chunks(file), [b""])):
        parser.feed(chunk)
        instructions += (instruction for _, instruction in parser.read_events())
        _check(parser)
        limits.check(len(instructions), limits.MAX_XML_INSTRUCTIONS, "instructions in XML")
        limits.check(_names.count() - earlier_names, limits.MAX_XML_NAMES, "names in XML")
        if not following:
            return
        before = path
        if (root := instructions[0].getroottree().getroot()) is not None:
            yield root, (path := _path_to_newest(root, list_name))
            _prune(path)
        held_bytes = held_bytes + len(chunk) if before[-1:] == path[-1:] else 0
        if not path or len(path[-1]):
            limits.check(held_bytes, limits.MAX_ENTRY_BYTES, "bytes in one point")


def _parser() -> Parser:
    """Recovery lets an undeclared prefix pass; `_check` refuses what is worse."""
    return etree.XMLPullParser(
        ["pi"],
        encoding="utf-8",
        recover=True,
        resolve_entities=False,
        remove_blank_text=True,
        remove_comments=True,
        collect_ids=False,
    )


def _path_to_newest(root: Element, list_name: str) -> list[Element]:
    """All that lies before it has ended. The path goes no deeper than a list's child."""
    path = [root]
    while (last := next(reversed(path[-1]), None)) is not None:
        path.append(last)
        if local_name(path[-2].tag) == list_name:
            break
    return path


def _prune(path: list[Element]) -> None:
    """Frees all before the path. lxml is slow at this where Python still holds an element."""
    for ancestor in path[:-1]:
        del ancestor[:-1]


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    """The file as UTF-8, with a processing instruction in place of its declaration.

    Only an event hands over the tree before its end, and events for elements slow the parser.
    """
    declared = DECLARED.match(head_of(file, 1024))
    text = as_text(file, declared[1].decode() if declared else None)
    chunk = DECLARATION.sub("<?start?>", text.read(CHUNK_CHARS), count=1)
    while chunk:
        # Finding one character is far quicker than finding a word.
        if "<!ENTITY" in chunk[: chunk.rfind("!") + len("!ENTITY")]:
            raise UnreadableFile("The file declares XML entities, which are not allowed.")
        # Devices and DOS editors pad files with these.
        yield chunk.rstrip("\0\x1a").encode()
        chunk = text.read(CHUNK_CHARS)


def _check(parser: Parser, at_end: bool = False) -> None:
    for error in parser.feed_error_log.filter_from_fatals():
        cause = re.split(r", (use|try) XML_PARSE", error.message)[0].strip()
        if error.type_name == "ERR_RESOURCE_LIMIT":
            raise TooLarge(f"The XML is past a limit of nesting or size. {cause}.")
        state = "is cut short or broken" if at_end else "is broken"
        raise UnreadableFile(f"The XML {state} at line {error.line}: {cause}.")
