"""The points of GPX and TCX, read a column at a time, which is twice as fast as one by one."""

from collections.abc import Iterator, Mapping

from lxml import etree

from trodden.formats.markup import Element, Run, local_name

Cells = list[str | None]


def columns_of(
    run: Run, point_name: str, readings: Mapping[str, str], *attributes: str
) -> dict[str, Cells]:
    """The `attributes` of a run's points, and the text of the elements that `readings` names."""
    parent, unfinished = run
    first = next((child for child in parent if local_name(child.tag) == point_name), None)
    if first is None or first is unfinished:
        return {}
    point_tag = _in_any_namespace(first)
    points = list(parent.iterchildren(point_tag))
    if points[-1] is unfinished:
        points.pop()
    spelled = {str(key).lower(): str(key) for key in first.attrib}
    # lxml would encode a key again for each point.
    keys = {name: spelled.get(name, name).encode() for name in attributes}
    columns = {name: [point.get(key) for point in points] for name, key in keys.items()}
    # A point that has not ended, or a segment's own extensions.
    later = {element for child in points[-1].itersiblings() for element in child.iter()}
    for tag, reading in _tags(parent, first, readings):
        found = list(parent.iter(point_tag, tag))
        while found[-1] in later:
            found.pop()
        cells = _cells(points, found)
        if earlier := columns.get(reading):
            cells = [one or other for one, other in zip(earlier, cells, strict=True)]
        columns[reading] = cells
    return columns


def _in_any_namespace(element: Element) -> str:
    return "{*}" + str(element.tag).rpartition("}")[2]


def _tags(
    parent: Element, first: Element, readings: Mapping[str, str]
) -> Iterator[tuple[str, str]]:
    """The first point's readings, however spelled, and any others in their usual spelling."""
    wanted = {name.lower(): name for name in readings}
    for element in first.iterdescendants(etree.Element):
        if name := wanted.pop(local_name(element.tag), None):
            yield _in_any_namespace(element), readings[name]
    while wanted:
        other = next(parent.iter(["{*}" + name for name in wanted.values()]), None)
        if other is None:
            return
        name = wanted.pop(local_name(other.tag))
        yield "{*}" + name, readings[name]


def _cells(points: list[Element], found: list[Element]) -> Cells:
    """`found` has the points in order, each followed by its elements of one name, if any."""
    if len(found) == 2 * len(points) and found[::2] == points:
        return [element.text for element in found[1::2]]
    cells: dict[Element, str | None] = dict.fromkeys(points)
    point = points[0]
    for element in found[found.index(point) :]:
        if element in cells:
            point = element
        else:
            cells[point] = element.text
    return list(cells.values())
