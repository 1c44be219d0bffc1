"""The index of the text that has been read in pictures. The lines themselves are parts.

A reader drops and adds spaces, so the terms are runs of three characters of the text without its
spaces. The index only narrows down: whoever asks must look at each candidate's words.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import accumulate

from sqlalchemy import (
    Connection,
    Select,
    Text,
    bindparam,
    column,
    delete,
    func,
    insert,
    select,
    table,
)

from indexer.catalog.database import chunks
from indexer.catalog.engines import is_postgresql
from indexer.catalog.filters import index_query, matches_query
from indexer.catalog.parts import NO_SPACE, Parts, parts_of, store_parts
from indexer.catalog.schema import parts, picture_texts
from indexer.catalog.terms import words_in

TEXT = "text"
"""The analyser's name."""

GRAM = 3

_FTS5 = table("picture_text_terms", column("rowid"), column("picture_text_terms"))
_MOST_CHARACTERS = 50_000  # Fifteen full pages. PostgreSQL indexes at most 1 MB of terms.


def store_texts(db: Connection, found: Mapping[str, Parts]) -> None:
    """Replace these photos' text. One with no lines takes no room."""
    _delete_texts(db, list(found))
    db.execute(delete(parts).where(parts.c.analyser == TEXT, parts.c.photo_id.in_(found)))
    with_lines = {photo_id: lines for photo_id, lines in found.items() if lines.texts}
    store_parts(db, TEXT, NO_SPACE, with_lines)
    last_id = db.scalar(select(func.max(picture_texts.c.id))) or 0  # Writers take turns.
    rows = []
    for row_id, (photo_id, lines) in enumerate(with_lines.items(), last_id + 1):
        words = folded(lines.texts)[:_MOST_CHARACTERS]
        terms = " ".join(sorted(set(_terms(words.split()))))
        rows.append({"id": row_id, "photo_id": photo_id, "words": words, "terms": terms})
    if rows:
        db.execute(insert(picture_texts), rows)


def forget_texts(db: Connection, photo_ids: Sequence[str]) -> None:
    """From the index. The lines go with the photos' other parts."""
    if _delete_texts(db, photo_ids) and not is_postgresql(db):
        # SQLite only marks the terms as deleted, and keeps them until the index is merged.
        db.execute(insert(_FTS5).values(picture_text_terms="optimize"))


def lines_of(db: Connection, photo_ids: Sequence[str]) -> dict[str, Parts]:
    """Texts and boxes, for those of the photos that have any."""
    return parts_of(db, TEXT, NO_SPACE, photo_ids)


def folded(lines: Sequence[str]) -> str:
    """Each line's words, without case, accents or punctuation."""
    return "\n".join(" ".join(words_in(line)) for line in lines)


def candidates(db: Connection, choices: Sequence[Sequence[Sequence[str]]]) -> dict[str, str]:
    """The folded lines of the photos that have, for each choice, all terms of one of its lists."""
    found = db.execute(_candidates(db.dialect.name), {"query": index_query(db, choices)})
    return dict(found.all())


@cache
def _candidates(dialect: str) -> Select[str, str]:
    """Nearly every search runs it, and building it takes longer than that."""
    matches = matches_query(dialect, bindparam("query", type_=Text), _FTS5.c.picture_text_terms)
    if dialect != "postgresql":
        matches = picture_texts.c.id.in_(select(_FTS5.c.rowid).where(matches))
    return select(picture_texts.c.photo_id, picture_texts.c.words).where(matches)


def inner_terms(characters: str) -> list[str]:
    return [characters[start : start + GRAM] for start in range(len(characters) - GRAM + 1)]


def start_term(characters: str) -> str:
    """For characters that begin where a word does."""
    return f"§a{characters[:GRAM]}"


def end_term(characters: str) -> str:
    return f"§z{characters[-GRAM:]}"


def short_word_term(word: str) -> str:
    """For a word of fewer than GRAM characters."""
    return f"§w{word}"


def _delete_texts(db: Connection, photo_ids: Sequence[str]) -> int:
    return sum(
        db.execute(delete(picture_texts).where(picture_texts.c.photo_id.in_(chunk))).rowcount
        for chunk in chunks(photo_ids)
    )


def _terms(words: Sequence[str]) -> Iterator[str]:
    characters = "".join(words)
    yield from inner_terms(characters)
    for word, end in zip(words, accumulate(map(len, words)), strict=True):
        start = end - len(word)
        yield start_term(characters[start : start + GRAM])
        yield end_term(characters[max(0, end - GRAM) : end])
        if len(word) < GRAM:
            yield short_word_term(word)
