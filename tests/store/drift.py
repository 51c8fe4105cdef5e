"""Holds each record that the store builds, in any test, against the query that it came from."""

import types
import typing
from functools import cache

import sqlalchemy as sa
from pydantic import ConfigDict, TypeAdapter
from sqlalchemy.sql.elements import Label

from trodden.domain.arrays import Ints


def checking(build):
    """Wraps `records.build`, which itself compares the names."""

    def checked(kind, query, rows):
        built = build(kind, query, rows)
        for name, column in query.exported_columns.items():
            annotation, adapter = _field(kind, name)
            _check_column(f"{kind.__name__}.{name}", annotation, column)
            for record in built[:20]:
                adapter.validate_python(getattr(record, name), strict=True)
        return built

    return checked


@cache
def _field(kind, name):
    annotation = typing.get_type_hints(kind)[name]
    checked = typing.Any if annotation in (Ints, Ints | None) else annotation
    return annotation, TypeAdapter(checked, config=ConfigDict(arbitrary_types_allowed=True))


def _check_column(field, annotation, column):
    """What a table declares holds for rows that no test makes, too."""
    column = column.element if isinstance(column, Label) else column
    if not isinstance(column, sa.Column) or annotation is typing.Any:
        return
    is_union = typing.get_origin(annotation) in (typing.Union, types.UnionType)
    options = typing.get_args(annotation) if is_union else (annotation,)
    assert not column.nullable or types.NoneType in options, f"{field} may be null"
    if isinstance(column.type, sa.Integer | sa.Float | sa.String | sa.Boolean | sa.DateTime):
        assert column.type.python_type in map(_plain, options), f"{field} is {column.type}"


def _plain(annotation):
    is_literal = typing.get_origin(annotation) is typing.Literal
    return type(typing.get_args(annotation)[0]) if is_literal else annotation
