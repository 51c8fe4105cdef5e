"""XML of any size, as a stream of elements in flat memory."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import IO

from lxml import etree

from trodden.domain.errors import TooLarge, UnreadableFile
from trodden.formats import limits
from trodden.formats.text import as_text

Element = etree._Element
Columns = dict[str, list[str | None]]
CHUNK_CHARS = 2**17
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


def _in_any_namespace(element: Element) -> str:
    return "{*}" + str(element.tag).rpartition("}")[2]


@dataclass(frozen=True)
class Run:
    """Whole children of one element, to be read a column at a time, which is twice as fast."""

    parent: Element
    # A last child that may not have ended yet, and so comes with the next run.
    unfinished: Element | None

    def columns(self, child: str, readings: Mapping[str, str], *attributes: str) -> Columns:
        """For the children of a name: their `attributes`, and their text for each of `readings`."""
        first = next((e for e in self.parent if local_name(e.tag) == child.lower()), None)
        if first is None or first is self.unfinished:
            return {}
        points = list(self.parent.iterchildren(_in_any_namespace(first)))
        if points[-1] is self.unfinished:
            points.pop()
        spelled = {str(key).lower(): key for key in first.attrib}
        keys = {name: spelled.get(name, name) for name in attributes}
        columns = {name: [point.get(key) for point in points] for name, key in keys.items()}
        for tag, reading in self._tags(first, readings):
            cells = self._cells(tag, points)
            earlier = columns.get(reading)
            columns[reading] = (
                [a or b for a, b in zip(earlier, cells, strict=True)] if earlier else cells
            )
        return columns

    def _tags(self, first: Element, readings: Mapping[str, str]) -> Iterator[tuple[str, str]]:
        """The first child's readings, however spelled, and any others in their usual spelling."""
        wanted = {name.lower(): name for name in readings}
        for element in first.iterdescendants(etree.Element):
            if name := wanted.pop(local_name(element.tag), None):
                yield _in_any_namespace(element), readings[name]
        while wanted:
            other = next(self.parent.iter(["{*}" + name for name in wanted.values()]), None)
            if other is None:
                return
            name = wanted.pop(local_name(other.tag))
            yield "{*}" + name, readings[name]

    def _cells(self, tag: str, points: list[Element]) -> list[str | None]:
        found = list(self.parent.iter(tag))
        late = [] if self.unfinished is None else list(self.unfinished.iter(tag))
        if len(found) - len(late) == len(points):
            return [element.text for element in found[: len(points)]]
        by_point: dict[Element | None, str | None] = dict.fromkeys([*points, self.unfinished])
        point = None
        for element in self.parent.iter(_in_any_namespace(points[0]), tag):
            if element in by_point:
                point = element
            else:
                by_point[point] = element.text
        return [by_point[point] for point in points]


def elements(file: IO[bytes], root_name: str, list_name: str = "") -> Iterator[Element | Run]:
    """Each element in document order, with its attributes, text and ancestors but no children.

    The children of an element called `list_name` follow it as runs.
    """
    runs = 0
    for count, item in enumerate(_parsed(file, root_name, list_name)):
        runs += isinstance(item, Run)
        if count > limits.MAX_XML_ELEMENTS or runs > limits.MAX_TRACKS:
            limits.check(count, limits.MAX_XML_ELEMENTS, "XML elements outside points")
            limits.check(runs, limits.MAX_TRACKS, "lists of points")
        yield item


def _parsed(file: IO[bytes], root_name: str, list_name: str) -> Iterator[Element | Run]:
    chunks = _chunks(file)
    chunk, following = next(chunks, b""), next(chunks, None)
    parser = _parser(root_name, needs_root_early=following is not None)
    path: list[Element] = []
    held_bytes = 0
    while following is not None:
        parser.feed(chunk)
        _check(parser)
        started = [element.getroottree().getroot() for _, element in parser.read_events()]
        before = path
        for root in (path or started)[:1]:
            path = _path_to_newest(root, list_name)
            yield from _walk(root, list_name, set(before[:-1]), path)
            _prune(path)
        held_bytes = held_bytes + len(chunk) if before[-1:] == path[-1:] else 0
        if not path or len(path[-1]):
            limits.check(held_bytes, limits.MAX_ENTRY_BYTES, "bytes in one point")
        chunk, following = following, next(chunks, None)
    parser.feed(chunk)
    _check(parser)
    root = parser.close()
    _check(parser, at_end=True)
    if root is not None:
        yield from _walk(root, list_name, set(path[:-1]), [])
        # The parser and its tree refer to each other, and would wait for the garbage collector.
        _prune(_path_to_newest(root, list_name))


def _parser(root_name: str, needs_root_early: bool) -> "etree.XMLPullParser[Element]":
    """Recovery lets an undeclared prefix pass; `_check` refuses what is worse."""
    return etree.XMLPullParser(
        # Only an event hands over the root before the end, and events slow the parser.
        ["start"] if needs_root_early else [],
        tag="{*}" + root_name,
        encoding="utf-8",
        recover=True,
        resolve_entities=False,
        remove_blank_text=True,
        remove_comments=True,
        remove_pis=True,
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


def _walk(
    root: Element, list_name: str, seen: set[Element], path: list[Element]
) -> Iterator[Element | Run]:
    """The newest element may lack the end of its text, so it waits for the next walk."""
    walker = etree.iterwalk(root, ["start"])
    for _, element in walker:
        if path and element is path[-1]:
            return
        if element not in seen:
            yield element
        if list_name and local_name(element.tag) == list_name:
            walker.skip_subtree()
            yield Run(element, path[-1] if element in path else None)


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    """The file as UTF-8."""
    file.seek(0)
    declared = DECLARED.match(file.read(1024))
    with as_text(file, declared[1].decode() if declared else None) as text:
        chunk = text.read(CHUNK_CHARS).lstrip()
        while chunk:
            if "!" in chunk and "<!ENTITY" in chunk:
                raise UnreadableFile("The file declares XML entities, which are not allowed.")
            # Devices and DOS editors pad files with these.
            yield chunk.rstrip("\0\x1a").encode()
            chunk = text.read(CHUNK_CHARS)


def _check(parser: "etree.XMLPullParser[Element]", at_end: bool = False) -> None:
    for error in parser.feed_error_log.filter_from_fatals():
        cause = re.split(r", (use|try) XML_PARSE", error.message)[0].strip()
        if error.type_name == "ERR_RESOURCE_LIMIT":
            raise TooLarge(f"The XML is past a limit of nesting or size. {cause}.")
        state = "is cut short or broken" if at_end else "is broken"
        raise UnreadableFile(f"The XML {state} at line {error.line}: {cause}.")
