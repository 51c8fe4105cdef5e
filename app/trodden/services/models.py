"""The versions of a kind of learned model."""

from trodden.store import models
from trodden.store.database import Database, Row
from trodden.store.paging import Page, Paging


def get(db: Database, kind: str, model_id: int) -> Row:
    with db.connect() as tx:
        return models.get(tx, kind, model_id)


def page(db: Database, kind: str, paging: Paging) -> Page[Row]:
    with db.connect() as tx:
        return models.page(tx, kind, paging)


def delete(db: Database, kind: str, model_id: int) -> None:
    with db.begin() as tx:
        models.delete(tx, kind, model_id)
