"""Fetches PostgreSQL with PostGIS from conda-forge, once for each user."""

import asyncio
import logging
import os
import shutil
from pathlib import Path

from filelock import FileLock

from trodden.domain.errors import Unavailable

# A data folder opens only under the major version that made it.
MAJOR_VERSION = 18
PACKAGES = [f"postgresql {MAJOR_VERSION}.*", "postgis 3.6.*"]

log = logging.getLogger(__name__)


def installed_binaries(cache_dir: Path) -> Path:
    try:
        return installed(cache_dir.absolute() / f"postgresql-{MAJOR_VERSION}", PACKAGES)
    except Unavailable as error:
        raise Unavailable(
            f"{error.detail} Set TRODDEN_POSTGRES_BIN to the folder of an installed PostgreSQL with"
            " PostGIS, or set TRODDEN_DATABASE_URL."
        ) from error


def installed(prefix: Path, packages: list[str]) -> Path:
    """The folder of the packages' programs."""
    complete = prefix / ".complete"
    if not complete.exists():
        # The programs hold nothing private, and root's server runs them as another user.
        umask = os.umask(0o022)
        try:
            prefix.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(prefix.with_suffix(".lock")):
                if not complete.exists():
                    _install(prefix, packages)
                    complete.touch()
        finally:
            os.umask(umask)
    return prefix / "bin"


def _install(prefix: Path, packages: list[str]) -> None:
    import rattler

    async def fetch() -> None:
        records = await rattler.solve(
            ["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(records, prefix, cache_dir=downloads, show_progress=False)

    log.info("Installing %s into %s (about 100 MB, once)", " and ".join(packages), prefix)
    downloads = prefix.with_suffix(".downloads")
    # A conda prefix cannot be moved, so it is built in place, over any half-built one.
    shutil.rmtree(prefix, ignore_errors=True)
    try:
        asyncio.run(fetch())
    except Exception as error:
        raise Unavailable(
            f"{prefix.name} could not be installed from conda-forge: {error}."
        ) from error
    finally:
        shutil.rmtree(downloads, ignore_errors=True)
