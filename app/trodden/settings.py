"""Settings, read from the environment variables `TRODDEN_*`."""

import os
import re
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

import platformdirs
from pydantic import Field, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from trodden.domain.errors import InvalidInput
from trodden.domain.modes import Mode


def _folder(of_root: str, of_user: Path) -> Path:
    # PostgreSQL drops root's privileges, and then cannot reach into root's home.
    return Path(of_root) if os.geteuid() == 0 else of_user


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TRODDEN_", env_ignore_empty=True)

    database_url: SecretStr | None = None
    data_dir: Path = _folder("/var/lib/trodden", platformdirs.user_data_path("trodden"))
    cache_dir: Path = _folder("/var/cache/trodden", platformdirs.user_cache_path("trodden"))
    postgres_bin: Path | None = None
    admin_token: SecretStr | None = Field(None, min_length=1)
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    keep_jobs_days: int = Field(30, ge=1, le=36_500)
    keep_events_days: int = Field(30, ge=1, le=36_500)
    tile_url: str | None = None
    tile_attribution: str = ""
    # A mode that is left out keeps its default factor.
    co2e_g_per_km: dict[Mode, Annotated[float, Field(ge=0, allow_inf_nan=False)]] = Field({})
    co2e_source: str | None = None
    cors_origins: list[str] = Field([])
    jwt_issuer: str | None = None
    jwt_audience: str | None = None
    jwt_jwks_url: str | None = Field(None, pattern=r"^https?://\S+$")
    webhooks_allow_private: bool = False

    @classmethod
    def read(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            fault = error.errors()[0]
            cause = fault["msg"].removeprefix("Value error, ")
            name = "".join(f"TRODDEN_{str(each).upper()}: " for each in fault["loc"][:1])
            raise InvalidInput(f"{name}{cause}") from None
        except SettingsError as error:
            raise InvalidInput(f"A TRODDEN_ setting is not JSON: {error}.") from None

    @field_validator("tile_url")
    @classmethod
    def _is_template(cls, url: str | None) -> str | None:
        # The host's characters are limited, because it becomes part of a header.
        if url is not None and not re.fullmatch(r"https?://[A-Za-z0-9.:-]+/\S*\{z\}\S*", url):
            raise ValueError("it must be such as https://HOST/{z}/{x}/{y}.png")
        return url

    @field_validator("cors_origins")
    @classmethod
    def _are_origins(cls, given: list[str]) -> list[str]:
        """As browsers send them, since they are compared letter by letter."""
        origins = [each.lower().removesuffix("/") for each in given]
        for origin in origins:
            if not re.fullmatch(r"\*|[a-z][a-z0-9+.-]*://[a-z0-9_.:\[\]-]+", origin):
                raise ValueError(f"{origin!r} must be such as https://app.example.com, or *")
        return [re.sub(r"^(?:(http://.*):80|(https://.*):443)$", r"\1\2", each) for each in origins]

    @model_validator(mode="after")
    def _jwt_is_whole(self) -> Self:
        if 0 < [self.jwt_issuer, self.jwt_audience, self.jwt_jwks_url].count(None) < 3:
            raise ValueError(
                "Set all or none of TRODDEN_JWT_ISSUER, TRODDEN_JWT_AUDIENCE and"
                " TRODDEN_JWT_JWKS_URL."
            )
        return self

    @property
    def tile_origin(self) -> str:
        if self.tile_url is None:
            return ""
        parts = urlsplit(self.tile_url)
        return f"{parts.scheme}://{parts.netloc}"
