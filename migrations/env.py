"""Runs the migrations in the transaction that `trodden.store.migrate` hands over."""

from typing import Any, Literal

from alembic import context

from trodden.store.database import metadata
from trodden.store.geometry import Shape


def is_ours(name: str | None, kind: str, _: Any) -> bool:
    return kind != "table" or not (
        name == "spatial_ref_sys" or str(name).startswith("procrastinate_")
    )


def render_shape(kind: str, item: Any, draft: Any) -> str | Literal[False]:
    if kind != "type" or not isinstance(item, Shape):
        return False
    draft.imports.add("from trodden.store.geometry import Shape")
    return f"Shape({item.geometry_type!r})"


context.configure(
    connection=context.config.attributes["tx"],
    target_metadata=metadata,
    include_name=is_ours,
    render_item=render_shape,
)
context.run_migrations()
