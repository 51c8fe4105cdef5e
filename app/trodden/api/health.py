from typing import Literal

from trodden.api.http.params import Db
from trodden.api.http.routing import Router
from trodden.api.http.schemas import Out
from trodden.services import health

router = Router(tags=["operation"])


class HealthOut(Out):
    status: Literal["ok"] = "ok"


@router.get("/healthz")
async def alive() -> HealthOut:
    """The process answers."""
    return HealthOut()


@router.get("/readyz")
def ready(db: Db) -> HealthOut:
    """The database is reachable and migrated."""
    health.check_ready(db)
    return HealthOut()
