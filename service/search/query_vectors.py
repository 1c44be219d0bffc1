"""From sentences and photos to one vector."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from indexer.catalog.database import state_of
from indexer.catalog.scope import WHOLE_LIBRARY, Scope
from indexer.catalog.vectors import vector_of
from indexer.encoders.protocol import PICTURE_BESIDE_TEXT, Encoder, Vectors, unit
from indexer.errors import LikenessError, NotFoundError, UnavailableError
from indexer.library import Library
from service.input_picture import InputPicture
from service.search.refinement import Refiner
from service.search.requests import Term
from service.search.scoping import visible_item, visible_photo
from service.search.stored_regions import StoredRegions
from service.search.understanding.interpretation import Interpretation


@dataclass(frozen=True)
class Query:
    space: str
    vector: Vectors
    sentence_by: Encoder | None = None
    """The encoder that embedded it, if it is one sentence."""
    without: frozenset[str] = frozenset()
    """The library's own photos that it was made from."""
    text: str = ""
    meaning: Interpretation | None = None
    """With it, the search is in stages. Without it, the cosine alone ranks."""
    excluded: tuple["Query", ...] = ()
    """Things that the photos should not show."""


@dataclass(frozen=True)
class PictureTerm:
    """A term that only a caller on this machine can give: a picture in a file."""

    picture: InputPicture
    weight: float = 1
    text = None


def refiner_for(stored: StoredRegions, sentence: Query) -> Refiner:
    if sentence.sentence_by is None:
        raise TypeError("Only a sentence's ranking is refined.")
    return Refiner(stored, sentence.sentence_by, sentence.text, sentence.vector)


def picture_query(library: Library, picture: InputPicture, text: str | None = None) -> Query:
    encoder = library.encoder()
    pixels = picture.prepared(library, encoder).pixels
    vector = encoder.embed_together(text, pixels) if text else encoder.embed_pictures([pixels])[0]
    return Query(encoder.space, vector)


def photo_query(library: Library, photo_id: str, scope: Scope = WHOLE_LIBRARY) -> Query:
    with library.catalog.read() as db:
        visible_photo(db, photo_id, scope, most_items=0)
        space = state_of(db).space
        vector = vector_of(db, space, photo_id)
    if space is None or vector is None:
        raise NotFoundError("That photo has not been embedded yet. Run `likeness index`.")
    return Query(space, vector, without=frozenset([photo_id]))


def sentence_query(encoder: Encoder, text: str, vector: Vectors | None = None) -> Query:
    """The sentence as typed. Give its vector if that is known."""
    vector = encoder.embed_texts([text])[0] if vector is None else vector
    return Query(encoder.space, vector, sentence_by=encoder, text=text)


def term_query(library: Library, term: Term | PictureTerm, scope: Scope) -> Query:
    if isinstance(term, PictureTerm):
        return picture_query(library, term.picture)
    if term.text is not None:
        return sentence_query(library.encoder(), term.text)
    if term.photo is None:
        with library.catalog.read() as db:
            _, photo_id = visible_item(db, str(term.item), scope)
        if photo_id is None:
            raise NotFoundError(f"The file of the item {term.item!r} is gone.")
        return photo_query(library, photo_id, scope)
    if term.photo.startswith("data:"):
        with InputPicture.from_data_url(term.photo, "the term's picture") as picture:
            return picture_query(library, picture)
    return photo_query(library, term.photo, scope)


def composed(parts: Sequence[tuple[Query, float]]) -> Query:
    """The weighted sum."""
    if not any(weight > 0 for _, weight in parts):
        raise LikenessError("Give at least one term a positive weight: something to look for.")
    parts = [(query, weight) for query, weight in parts if weight]
    if len(parts) == 1:
        return parts[0][0]
    if len({query.space for query, _ in parts}) > 1:
        raise UnavailableError("The library has just changed its encoder. Search again.")
    weights = np.array(
        [weight * (1 if query.sentence_by else PICTURE_BESIDE_TEXT) for query, weight in parts]
    )
    vectors = np.stack([query.vector for query, _ in parts])
    total = np.einsum("t,td->d", weights / np.abs(weights).max(), vectors).astype(np.float32)
    if np.linalg.norm(total) < 1e-3:
        raise LikenessError("The terms cancel out. Change a weight.")
    without = frozenset[str]().union(*(query.without for query, _ in parts))
    return Query(parts[0][0].space, unit(total), without=without)
