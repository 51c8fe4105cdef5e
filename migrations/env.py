"""Runs the migrations in the transaction that `trodden.store.postgres.migrate` hands over."""

from typing import Any, Literal

from alembic import context

from trodden.store.postgres.database import metadata
from trodden.store.postgres.geometry import Shape
from trodden.store.postgres.migrate import is_ours


def render_shape(kind: str, item: Any, draft: Any) -> str | Literal[False]:
    if kind != "type" or not isinstance(item, Shape):
        return False
    draft.imports.add("from trodden.store.postgres.geometry import Shape")
    return f"Shape({item.geometry_type!r})"


context.configure(
    connection=context.config.attributes["tx"],
    target_metadata=metadata,
    include_name=lambda name, kind, _: kind != "table" or is_ours(str(name)),
    render_item=render_shape,
)
context.run_migrations()
