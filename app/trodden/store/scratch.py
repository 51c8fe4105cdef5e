"""Temporary folders that do not pile up when their processes are killed."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PREFIX = "trodden-"
# The system frees this file's lock when the folder's process dies.
IN_USE = "in-use.lock"


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """An empty folder for this user alone. Those that dead processes left beside it are deleted."""
    with (
        tempfile.TemporaryDirectory(prefix=PREFIX, dir=parent) as temporary,
        (draft := Path(temporary, "draft")).open("w") as lock,
    ):
        fcntl.flock(lock, fcntl.LOCK_EX)
        # It gets its name only now, or another process could find it before it is locked.
        draft.rename(Path(temporary, IN_USE))
        _delete_abandoned(Path(temporary).parent)
        (folder := Path(temporary, "files")).mkdir()
        yield folder


def _delete_abandoned(parent: Path) -> None:
    for folder in parent.glob(f"{PREFIX}*"):
        with suppress(OSError):
            if folder.lstat().st_uid == os.geteuid():
                with (folder / IN_USE).open("r+") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(folder)
