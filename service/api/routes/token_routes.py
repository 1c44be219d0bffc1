import logging

from fastapi import Request

from service.access import tokens
from service.access.tokens import NewToken, TokenRequest, Tokens
from service.api.dependencies import TheLibrary
from service.api.strict_route import api_router

log = logging.getLogger(__name__)
router = api_router("Tokens")


@router.post("/tokens", status_code=201)
def create_token(library: TheLibrary, asked: TokenRequest, request: Request) -> NewToken:
    """A token that sees only some items, or one folder's photos, and none of the owner's facts."""
    token = tokens.create_token(library, asked)
    if not request.app.state.authenticator.needs_token:
        log.warning("%s", tokens.STILL_OPEN)
        token.warnings.append(tokens.STILL_OPEN)
    return token


@router.get("/tokens")
def list_tokens(library: TheLibrary) -> Tokens:
    """Each token's scope, without its secret."""
    return tokens.list_tokens(library)


@router.delete("/tokens/{id}", status_code=204)
def revoke_token(library: TheLibrary, id: str) -> None:
    """From now on it is refused, and so are the thumbnails' URLs that it was given."""
    tokens.revoke_token(library, id)
