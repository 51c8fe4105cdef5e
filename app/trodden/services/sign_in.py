"""Signing athletes in with the host app's own JSON Web Tokens."""

import logging
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self

import jwt

from trodden.domain.access import Scope, checked_athlete
from trodden.domain.errors import InvalidInput, Unauthorized, Unavailable
from trodden.settings import Settings
from trodden.store.activities import deletions
from trodden.store.postgres.database import Database, autocommit

# None with a shared secret: whoever could read the published keys could then sign.
ALGORITHMS = [
    *(f"{kind}{bits}" for kind in ("RS", "PS", "ES") for bits in (256, 384, 512)),
    "EdDSA",
]
# By how much the issuer's clock may differ from ours.
LEEWAY_S = 5
KEYS_TIMEOUT_S = 5
# A token with an unknown key has the keys fetched again, at most this often.
KEYS_COOLDOWN_S = 5

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Issuer:
    """The one party whose tokens count. Its `sub` is the athlete, so none is an admin's."""

    name: str
    audience: str
    keys: jwt.PyJWKClient

    @classmethod
    def of(cls, settings: Settings) -> Self | None:
        if not (settings.jwt_issuer and settings.jwt_audience and settings.jwt_jwks_url):
            return None
        keys = jwt.PyJWKClient(
            settings.jwt_jwks_url, timeout=KEYS_TIMEOUT_S, cooldown_duration=KEYS_COOLDOWN_S
        )
        return cls(settings.jwt_issuer, settings.jwt_audience, keys)

    def scope_of(self, db: Database, token: str) -> Scope:
        """Deleting an athlete revokes the tokens that were issued before."""
        try:
            claims = self._claims(token)
            athlete = checked_athlete(claims["sub"])
        except jwt.ExpiredSignatureError:
            raise Unauthorized("The token has expired.", "token_expired") from None
        except (jwt.PyJWTError, InvalidInput) as error:
            raise Unauthorized(f"The JWT is refused: {str(error)[:200].rstrip('.')}.") from None
        if "iat" in claims:
            # It is rounded down to a whole second.
            issued_by = datetime.fromtimestamp(max(0, int(claims["iat"])) + 1, UTC)
            with autocommit(db) as session:
                if deletions.happened_since(session, athlete, issued_by):
                    raise Unauthorized("The athlete was deleted after this token was issued.")
        return Scope(athlete)

    def _claims(self, token: str) -> dict[str, Any]:
        header = jwt.get_unverified_header(token)
        if header.get("alg") not in ALGORITHMS:
            raise jwt.InvalidAlgorithmError(f"`alg` must be one of {', '.join(ALGORITHMS)}")
        return jwt.decode(
            token,
            self._key(header.get("kid", "")),
            ALGORITHMS,
            issuer=self.name,
            audience=self.audience,
            leeway=LEEWAY_S,
            options={"require": ["exp", "sub"]},
        )

    def _key(self, key_id: str) -> jwt.PyJWK:
        try:
            return self.keys.get_signing_key(key_id)
        except (jwt.PyJWKClientConnectionError, jwt.PyJWKSetError, OSError, ValueError) as error:
            log.warning("TRODDEN_JWT_JWKS_URL gave no keys: %s", error)
            raise Unavailable("The issuer's keys cannot be fetched. Try again.") from None
