"""From a typed sentence to its query: what is understood of it, and the vectors of what is left."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from indexer.catalog.filters import Filter
from indexer.encoders.protocol import Encoder
from service.search.query_vectors import Query, sentence_query
from service.search.understanding.guesses import Kind
from service.search.understanding.holdings import Holdings
from service.search.understanding.interpretation import Interpretation, interpret


def understand(
    db: Connection, text: str, wanted: Filter, literal: Sequence[str] = ()
) -> Interpretation:
    """An explicit filter overrules a guess of its kind."""
    filtered: dict[Kind, object] = {
        "date": wanted.taken_from or wanted.taken_to,
        "place": wanted.place or wanted.near,
        "camera": wanted.camera,
        "media": wanted.media,
    }
    overruled = [kind for kind, value in filtered.items() if value]
    return interpret(text, Holdings(db, wanted.scope), literal, overruled)


def sentences_of(meaning: Interpretation) -> list[str]:
    """All that the model must read."""
    return [meaning.sentence, *meaning.excluded_things]


def staged_query(encoder: Encoder, meaning: Interpretation) -> Query:
    """Call it outside a transaction: a connection should not wait for the model."""
    texts = sentences_of(meaning)
    wanted, *excluded = (
        sentence_query(encoder, text, vector)
        for text, vector in zip(texts, encoder.embed_texts(texts), strict=True)
    )
    return replace(wanted, meaning=meaning, excluded=tuple(excluded))
