"""Settings, read from the environment variables `TRODDEN_*`."""

import os
from pathlib import Path
from typing import Literal, Self

import platformdirs
from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from trodden.domain.errors import InvalidInput


def _folder(of_root: str, of_user: Path) -> Path:
    # PostgreSQL drops root's privileges, and then cannot reach into root's home.
    return Path(of_root) if os.geteuid() == 0 else of_user


class Environment(BaseSettings):
    """The base of every group of settings."""

    model_config = SettingsConfigDict(env_prefix="TRODDEN_", env_ignore_empty=True)

    @classmethod
    def read(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            fault = error.errors()[0]
            raise InvalidInput(f"TRODDEN_{str(fault['loc'][0]).upper()}: {fault['msg']}") from None


class Settings(Environment):
    database_url: SecretStr | None = None
    data_dir: Path = _folder("/var/lib/trodden", platformdirs.user_data_path("trodden"))
    cache_dir: Path = _folder("/var/cache/trodden", platformdirs.user_cache_path("trodden"))
    postgres_bin: Path | None = None
    admin_token: SecretStr | None = Field(None, min_length=1)
    log_level: Literal["debug", "info", "warning", "error"] = "info"
