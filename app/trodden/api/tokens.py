from datetime import datetime
from typing import Annotated

from fastapi import Query, Request
from pydantic import Field

from trodden.api.http.params import Admin, Caller, Db, Id, Pages
from trodden.api.http.routing import Router
from trodden.api.http.schemas import In, Out, PageOut, Rename, Text
from trodden.domain.access import MAX_TOKEN_LIFE_S
from trodden.services import tokens

router = Router(prefix="/v1", tags=["tokens"])


class TokenIn(In):
    athlete: Text | None = Field(default=None, description="Without it, the token is an admin's.")
    name: Text | None = None
    expires_in_s: int | None = Field(
        default=None, ge=1, le=MAX_TOKEN_LIFE_S, description="Without it, the token never expires."
    )


class TokenOut(Out):
    id: int
    athlete: str | None
    name: str | None
    created_at: datetime
    expires_at: datetime | None


class NewTokenOut(TokenOut):
    token: str = Field(description="Shown only now.")


class CallerOut(Out):
    athlete: str | None
    is_admin: bool


@router.get("/me")
async def get_caller(scope: Caller) -> CallerOut:
    """Whose token this is."""
    return CallerOut.of(scope)


@router.post("/tokens", status_code=201)
def create_token(
    db: Db,
    _: Admin,
    body: TokenIn | None = None,
    # Where an upload names it. Ignored, it would hand that athlete an admin's token.
    athlete: Annotated[Text | None, Query(description="As in the body.")] = None,
) -> NewTokenOut:
    """Issue a token for one athlete, or for an admin."""
    body = body or TokenIn()
    row, token = tokens.issue(db, body.athlete or athlete, body.name, body.expires_in_s)
    return NewTokenOut.of({**vars(row), "token": token})


@router.get("/tokens")
def list_tokens(db: Db, _: Admin, paging: Pages, athlete: Text | None = None) -> PageOut[TokenOut]:
    """Those that were issued, without the tokens themselves."""
    return PageOut[TokenOut].of(tokens.page(db, athlete, paging))


@router.get("/tokens/{token_id}")
def get_token(token_id: Id, db: Db, _: Admin) -> TokenOut:
    """Whose it is, and when it expires."""
    return TokenOut.of(tokens.get(db, token_id))


@router.patch("/tokens/{token_id}")
def rename_token(token_id: Id, body: Rename, db: Db, _: Admin) -> TokenOut:
    """Change the note on what it is for."""
    return TokenOut.of(tokens.rename(db, token_id, body.name))


@router.delete("/tokens/{token_id}", status_code=204)
def revoke_token(token_id: Id, request: Request, db: Db, _: Admin) -> None:
    """It stops working at once. The only admin's token is refused, as 409 `last_admin_token`."""
    tokens.revoke(db, token_id, admin_is_set=request.app.state.admin_is_set)
