"""The routes that list, read and delete the versions of each kind of learned model."""

from trodden.api.http.params import Admin, Db, Id, Pages
from trodden.api.http.routing import Router
from trodden.api.http.schemas import ModelOut, PageOut
from trodden.services import models
from trodden.store.models import Kind

router = Router(prefix="/v1")


def _add_routes(kind: Kind, noun: str, tag: str, report: str) -> None:
    path = f"/{noun}-models"

    @router.get(path, name=f"list_{noun}_models", tags=[tag])
    def list_models(db: Db, _: Admin, paging: Pages) -> PageOut[ModelOut]:
        """The versions that have been trained, with their reports. The newest is the one in use."""
        return PageOut[ModelOut].of(models.page(db, kind, paging))

    @router.get(path + "/{model_id}", name=f"get_{noun}_model", tags=[tag], description=report)
    def get_model(model_id: Id, db: Db, _: Admin) -> ModelOut:
        return ModelOut.of(models.get(db, kind, model_id))

    @router.delete(path + "/{model_id}", name=f"delete_{noun}_model", tags=[tag], status_code=204)
    def delete_model(model_id: Id, db: Db, _: Admin) -> None:
        """Deleting the newest puts the one before it in use again."""
        models.delete(db, kind, model_id)


_add_routes(
    "drivers",
    "driver",
    "driver profiles",
    "The report has the held-out scores, and each factor with its own `name` and its persona.",
)
_add_routes(
    "modes",
    "mode",
    "transport modes",
    "The report has each mode's pace, and each function's coverage, conflicts and accuracy.",
)
