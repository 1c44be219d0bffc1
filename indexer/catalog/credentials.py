"""Tokens and browsers' sessions, by digests of their secrets, and the key that signs URLs."""

import secrets
import time
from dataclasses import dataclass, fields

from sqlalchemy import Connection, bindparam, delete, exists, insert, select, update

from indexer.catalog.database import Catalog
from indexer.catalog.schema import library, sessions, tokens


@dataclass(frozen=True)
class TokenRecord:
    id: str
    name: str
    access: str
    conditions: list[str]
    folder: str | None
    key_prefix: str | None
    created_at: float


_TOKENS = select(*(tokens.c[field.name] for field in fields(TokenRecord)))
_BY_DIGEST = _TOKENS.where(tokens.c.digest == bindparam("digest"))


def add_token(db: Connection, token: TokenRecord, digest: str) -> None:
    db.execute(insert(tokens).values(**vars(token), digest=digest))


def all_tokens(db: Connection) -> list[TokenRecord]:
    return [TokenRecord(*row) for row in db.execute(_TOKENS.order_by(tokens.c.created_at))]


def token_by_digest(db: Connection, digest: str) -> TokenRecord | None:
    row = db.execute(_BY_DIGEST, {"digest": digest}).first()
    return TokenRecord(*row) if row else None


def token_by_id(db: Connection, token_id: str) -> TokenRecord | None:
    row = db.execute(_TOKENS.where(tokens.c.id == token_id)).first() if token_id.isalnum() else None
    return TokenRecord(*row) if row else None


def remove_token(db: Connection, token_id: str) -> None:
    db.execute(delete(tokens).where(tokens.c.id == token_id))


def add_session(db: Connection, digest: str, seconds: float) -> None:
    db.execute(delete(sessions).where(sessions.c.expires_at < time.time()))
    db.execute(insert(sessions).values(digest=digest, expires_at=time.time() + seconds))


def has_session(db: Connection, digest: str) -> bool:
    current = exists().where(sessions.c.digest == digest, sessions.c.expires_at > time.time())
    return bool(db.scalar(select(current)))


def remove_session(db: Connection, digest: str) -> None:
    db.execute(delete(sessions).where(sessions.c.digest == digest))


def signing_key(catalog: Catalog) -> str:
    """Made when it is first needed. It is in the catalog so that replicas share it."""
    with catalog.read() as db:
        key: str | None = db.scalar(select(library.c.signing_key))
    if key is None:
        with catalog.write() as db:
            unset = library.c.signing_key.is_(None)
            db.execute(update(library).where(unset).values(signing_key=secrets.token_hex(32)))
        return signing_key(catalog)
    return key
