from dataclasses import dataclass, make_dataclass
from typing import Literal

import pytest
import sqlalchemy as sa
from pydantic import ValidationError

from trodden.store.postgres import records
from trodden.store.tokens import tokens

QUERY = sa.select(tokens.c.id, tokens.c.name)


@dataclass
class Named:
    name: str | None
    id: int


def test_fields_are_filled_by_name():
    assert records.build(Named, QUERY, [(1, "phone")]) == [Named("phone", 1)]


@pytest.mark.parametrize(
    "query", [sa.select(tokens.c.id), QUERY.add_columns(tokens.c.athlete)], ids=["fewer", "more"]
)
def test_a_query_with_other_columns_is_refused_even_without_rows(query):
    with pytest.raises(TypeError, match="Named has the fields"):
        records.build(Named, query, [])


@pytest.mark.parametrize(
    ("id_type", "name_type", "error", "message"),
    [
        (int, str, AssertionError, "name may be null"),
        (str, str | None, AssertionError, "id is BIGINT"),
        (int, Literal["watch"] | None, ValidationError, "watch"),
    ],
)
def test_the_suite_notices_a_field_of_the_wrong_type(id_type, name_type, error, message):
    kind = make_dataclass("Drifted", [("id", id_type), ("name", name_type)])
    with pytest.raises(error, match=message):
        records.build(kind, QUERY, [(1, "phone")])
