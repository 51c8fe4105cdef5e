"""The versions of each kind of learned model."""

from dataclasses import replace

from trodden.analysis.drivers.profile import factor_name
from trodden.store import models
from trodden.store.models import Kind, StoredModel
from trodden.store.postgres.database import Database, transactional
from trodden.store.postgres.paging import Page, Paging

delete = transactional(models.delete)


def get(db: Database, kind: Kind, model_id: int) -> StoredModel:
    with db.connect() as tx:
        return _with_names(models.get(tx, kind, model_id))


def page(db: Database, kind: Kind, paging: Paging) -> Page[StoredModel]:
    with db.connect() as tx:
        found = models.page(tx, kind, paging)
    return Page([_with_names(each) for each in found.items], found.next)


def _with_names(model: StoredModel) -> StoredModel:
    if "factors" not in model.report:
        return model
    factors = [
        {"name": factor_name(number, each["persona"]["name"], each["histogram"]), **each}
        for number, each in enumerate(model.report["factors"], 1)
    ]
    return replace(model, report=model.report | {"factors": factors})
