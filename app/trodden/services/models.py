"""The versions of each kind of learned model."""

from trodden.store import models
from trodden.store.postgres.database import on_its_own

get = on_its_own(models.get)
page = on_its_own(models.page)
delete = on_its_own(models.delete)
