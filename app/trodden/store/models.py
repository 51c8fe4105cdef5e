"""Learned models. Each training adds a version, and the newest of a kind is the one in use."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray
from sqlalchemy.dialects.postgresql import JSONB

from trodden.store.postgres import records
from trodden.store.postgres.database import Tx, created_at_column, id_column, metadata, one_value
from trodden.store.postgres.paging import Page, Paging, paged

Kind = Literal["drivers", "modes"]

models = sa.Table(
    "models",
    metadata,
    id_column(),
    sa.Column("kind", sa.Text, nullable=False, index=True),
    sa.Column("report", JSONB, nullable=False),
    sa.Column("arrays", sa.LargeBinary, nullable=False),
    created_at_column(),
)
_SHOWN = (models.c.id, models.c.report, models.c.created_at)


@dataclass(frozen=True)
class StoredModel:
    id: int
    report: dict[str, Any]
    created_at: datetime


def packed(arrays: Mapping[str, Any]) -> bytes:
    file = io.BytesIO()
    np.savez_compressed(file, allow_pickle=False, **arrays)
    return file.getvalue()


def unpacked(data: bytes) -> dict[str, NDArray[Any]]:
    return dict(np.load(io.BytesIO(data), allow_pickle=False))


def add(tx: Tx, kind: Kind, arrays: Mapping[str, Any], report: Mapping[str, Any]) -> int:
    """`report` holds its held-out scores, and whatever else is shown about it."""
    query = models.insert().values(kind=kind, report=report, arrays=packed(arrays))
    return int(tx.execute(query.returning(models.c.id)).scalar_one())


def newest_id(tx: Tx, kind: Kind) -> int | None:
    newest: int | None = tx.scalar(sa.select(sa.func.max(models.c.id)).where(models.c.kind == kind))
    return newest


def keep(tx: Tx, model_id: int) -> bool:
    """Whether it still exists. If so, it does until `tx` ends."""
    query = sa.select(models.c.id).where(models.c.id == model_id).with_for_update(read=True)
    return tx.scalar(query) is not None


def load_arrays(tx: Tx, model_id: int) -> dict[str, NDArray[Any]]:
    data = one_value(
        tx, sa.select(models.c.arrays).where(models.c.id == model_id), f"model {model_id}"
    )
    return unpacked(data)


def get(tx: Tx, kind: Kind, model_id: int) -> StoredModel:
    query = sa.select(*_SHOWN).where(models.c.kind == kind, models.c.id == model_id)
    return records.get(tx, StoredModel, query, f"{kind} model {model_id}")


def page(tx: Tx, kind: Kind, paging: Paging) -> Page[StoredModel]:
    return paged(
        tx, StoredModel, sa.select(*_SHOWN).where(models.c.kind == kind), paging, models.c.id
    )


def delete(tx: Tx, kind: Kind, model_id: int) -> None:
    query = models.delete().where(models.c.kind == kind, models.c.id == model_id)
    one_value(tx, query.returning(models.c.id), f"{kind} model {model_id}")
