"""Making, listing and revoking tokens, and the scope that each one has."""

import hashlib
import os
import secrets
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from indexer.catalog import credentials
from indexer.catalog.credentials import TokenRecord
from indexer.catalog.files import has_files_under
from indexer.catalog.folders import all_folders
from indexer.catalog.scope import Scope
from indexer.errors import LikenessError, NotFoundError
from indexer.ingest.items.validation import LONGEST_KEY
from indexer.library import Library
from indexer.system.paths import printable
from service.schemas import Question
from service.search.requests import Conditions, Folder
from service.search.where import parse_where

TOKEN_PREFIX = "likeness_"
"""Marks our own tokens, so that a revoked one is refused even by a server that needs none."""

STILL_OPEN = (
    "A server that was started with no token lets requests that have none see everything. "
    "Restart it before you hand this token out: it then makes the owner's token, and asks for it."
)
_ONE_LINE = r"^[^\x00-\x1f\x7f]+$"


class TokenRequest(Question):
    name: str = Field(max_length=200, pattern=_ONE_LINE, examples=["Tenant a's shop"])
    access: Literal["search", "write"] = Field(
        "search", description="A writing token can also put, patch and delete its items."
    )
    where: Conditions = Field([])
    folder: Folder | None = Field(None, description="Its photos, in place of the library's items.")
    key_prefix: str | None = Field(
        None, max_length=LONGEST_KEY, pattern=_ONE_LINE, description="Only keys that start so."
    )

    @model_validator(mode="after")
    def _has_keys_of_its_own(self) -> Self:
        if self.access == "write" and (self.where or self.folder) and not self.key_prefix:
            raise ValueError(
                "needs a key_prefix, such as 'a/'. Without keys of its own, a writing token "
                "could find out which keys other tenants have"
            )
        return self


class Token(BaseModel):
    id: str
    name: str
    access: Literal["search", "write"]
    where: list[str]
    folder: str | None
    key_prefix: str | None
    created_at: datetime


class NewToken(Token):
    token: str = Field(description="Shown only this once. The library keeps a digest of it.")
    warnings: list[str] = Field([], description="Says so if the server needs no token just now.")


class Tokens(BaseModel):
    tokens: list[Token] = Field(description="Oldest first.")


def create_token(library: Library, request: TokenRequest) -> NewToken:
    record = TokenRecord(
        id=secrets.token_hex(8),
        name=request.name,
        access=request.access,
        conditions=request.where,
        folder=request.folder and _known_folder(library, request.folder),
        key_prefix=request.key_prefix,
        created_at=time.time(),
    )
    secret = TOKEN_PREFIX + secrets.token_urlsafe(32)
    with library.catalog.write() as db:
        credentials.add_token(db, record, digest_of(secret))
    return NewToken(**vars(_presented(record)), token=secret)


def list_tokens(library: Library) -> Tokens:
    with library.catalog.read() as db:
        return Tokens(tokens=list(map(_presented, credentials.all_tokens(db))))


def revoke_token(library: Library, token_id: str) -> None:
    with library.catalog.write() as db:
        if credentials.token_by_id(db, token_id) is None:
            raise NotFoundError(f"There is no token with the id {token_id[:16]!r}. List them.")
        credentials.remove_token(db, token_id)


def digest_of(secret: str) -> str:
    """A secret has 256 random bits, so a quick hash with no salt is enough."""
    return hashlib.sha256(secret.encode()).hexdigest()


def scope_of(token: TokenRecord) -> Scope:
    limits = Scope(
        key_prefix=token.key_prefix or "",
        items_only=not token.folder,
        restricted=True,
        token_id=token.id,
    )
    return limits.narrowed(token.folder, parse_where(token.conditions))


def _known_folder(library: Library, folder: str) -> str:
    """A misspelt folder would give a token that finds nothing, with no word why."""
    real = os.path.realpath(folder)
    with library.catalog.read() as db:
        for path in (folder, real):
            if has_files_under(db, path):
                return path
        is_watched = any(Path(real).is_relative_to(known.path) for known in all_folders(db))
    if not (is_watched and os.path.isdir(real)):
        raise LikenessError(f"{printable(folder)} is not in the library. Index it first.")
    return real


def _presented(token: TokenRecord) -> Token:
    return Token.model_validate(
        {
            **vars(token),
            "where": token.conditions,
            "folder": token.folder and printable(token.folder),
            "created_at": datetime.fromtimestamp(int(token.created_at), UTC),
        }
    )
