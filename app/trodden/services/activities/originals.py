"""A file may hold many activities, so it goes as soon as any of its fixes are deleted."""

from collections.abc import Iterable, Sequence

from trodden.store import files
from trodden.store.activities import activities, imports
from trodden.store.activities.receipts import Receipt
from trodden.store.postgres.database import Tx


def of(receipts: Iterable[Receipt]) -> list[int]:
    return sorted({each.file_id for each in receipts if each.file_id is not None})


def withdraw(tx: Tx, file_ids: Sequence[int]) -> None:
    """The activities that had one of these files as their original are left with none."""
    activities.drop_originals(tx, file_ids)
    imports.withhold(tx, file_ids)
    files.delete_unused(tx, file_ids)
