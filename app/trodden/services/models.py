"""The versions of each kind of learned model."""

from trodden.store import models
from trodden.store.postgres.database import transactional

get = transactional(models.get)
page = transactional(models.page)
delete = transactional(models.delete)
