"""Brings the photos that show the typed words into a search's matches.

A code or a quoted phrase can only be meant as text, so it comes first. A word may name a thing, so
photos of that thing come first: a sign that says DOG follows the dogs. No word statistics are used,
so nothing outside the caller's scope can move a photo. benchmarks/text_search.py measures it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, islice, takewhile, zip_longest

import numpy as np
from sqlalchemy import Connection

from indexer.catalog.parts import Parts
from indexer.catalog.selection import Selection
from indexer.catalog.text_index import folded, lines_of
from service.search import fusion
from service.search.fusion import Ranked
from service.search.text_matching import Occurrence, ReadText, SoughtText, photos_with_all
from service.search.understanding.typed_text import Token, TypedText

Retrieve = Callable[[Selection], Iterator[Ranked]]
_Found = Mapping[str, Occurrence]
_WithLines = tuple[Ranked, Parts | None]

_SHORTEST_WORD = 3  # In Latin letters. Shorter ones are what a reader sees in gravel and leaves.
_SHORTEST_CODE = 5
_LONG_PHRASE = 4  # Words that say something. So many in a row are a quotation.
_MOST_WORDS = 12
_DOCUMENT_LINES = 6
_SIGN_AREA = 0.004  # Of the picture. The encoder reads so large a word, and takes it for the thing.
_GAIN = 0.06  # On the scale of a cosine, among documents.
_CLEARLY_A_MATCH = 0.02  # Above the threshold. A name or a foreign word often scrapes over it.
_UNCALIBRATED_MATCHES = 10
_RUN = 24


class TextRanking:
    """For one search. `retrieve` ranks a selection by its pictures."""

    def __init__(self, db: Connection, retrieve: Retrieve) -> None:
        self._db, self._retrieve = db, retrieve
        self._words = cache(_Words)
        self._found: dict[tuple[str, ...], _Found] = {}

    def showing(self, selection: Selection, text: str) -> Iterator[Ranked]:
        """The photos that show this text, word for word."""
        if not selection.scope.restricted:
            yield from self._ranked(selection, self._find([text]))

    def fused(
        self, matching: Iterator[Ranked], selection: Selection, sentence: str, least: float | None
    ) -> Iterator[Ranked]:
        """`matching` match by their pictures, from the relevance `least` if that is known."""
        if selection.scope.restricted:
            return matching
        return fusion.distinct(self._fused(matching, selection, self._words(sentence), least))

    def nearly(self, selection: Selection, sentence: str) -> Iterator[Ranked]:
        """The photos whose number is one digit off. They are no matches, but may be misread."""
        if not selection.scope.restricted and len(codes := self._words(sentence).codes) == 1:
            sought = SoughtText(codes[0], other_digit=True)
            yield from self._in_order(selection, photos_with_all(self._db, [sought]))

    def _fused(
        self, matching: Iterator[Ranked], selection: Selection, words: "_Words", least: float | None
    ) -> Iterator[Ranked]:
        for texts in words.meant_as_text:
            yield from self._ranked(selection, self._find(texts))
        if least is None:  # Nothing says where the photos of the thing end.
            yield from islice(matching, 0 if words.are_rare else _UNCALIBRATED_MATCHES)
            yield from self._ranked(selection, self._whole(words))
            yield from matching
            return
        pictures = _without_signs(self._with_lines(matching), words.phrase)
        first = list(islice(pictures, _RUN))
        documents = [photo for photo, _ in takewhile(lambda each: _is_document(each[1]), first)]
        others = [photo for photo, _ in first[len(documents) :]]
        rest = chain(others, (photo for photo, _ in pictures))
        if others and others[0].relevance >= least + _CLEARLY_A_MATCH * words.are_rare:
            yield from self._pictures_first(documents, rest, selection, words)
        else:
            yield from self._text_first(chain(documents, rest), selection, words, least)

    def _pictures_first(
        self, documents: list[Ranked], rest: Iterator[Ranked], selection: Selection, words: "_Words"
    ) -> Iterator[Ranked]:
        """The library has photos of such a thing. `documents` match better still."""
        found = {**self._partly(words), **self._whole(words)} if documents else {}
        documents.sort(key=lambda photo: -photo.relevance - _GAIN * (photo.photo_id in found))
        pictures: Iterator[Ranked] = chain(self._marked(documents, found), rest)
        if words.are_rare:
            # The encoder sees something in any word that it does not know, so these take turns.
            showing = self._with_lines(self._ranked(selection, self._whole(words)))
            pages = (photo for photo, lines in showing if _is_document(lines))
            pictures = filter(None, chain.from_iterable(zip_longest(pages, pictures)))
        yield from pictures
        yield from self._ranked(selection, self._whole(words))

    def _text_first(
        self, documents: Iterator[Ranked], selection: Selection, words: "_Words", least: float
    ) -> Iterator[Ranked]:
        whole = fusion.raised(self._ranked(selection, self._whole(words)), _GAIN)
        if words.are_rare:
            yield from whole
        partly = fusion.raised(self._in_order(selection, self._partly(words)), _GAIN)
        matching_partly = takewhile(lambda photo: photo.relevance >= least, partly)
        yield from fusion.merged(whole, matching_partly, documents)

    def _whole(self, words: "_Words") -> _Found:
        """Everyday words must be in a row, since any long page has them here and there."""
        scattered = self._find(words.content) if words.are_rare and len(words.content) > 1 else {}
        apart = {photo_id: replace(each, exact=False) for photo_id, each in scattered.items()}
        return {**apart, **self._find([words.phrase])}

    def _partly(self, words: "_Words") -> _Found:
        """For `Starbucks receipt`, where the picture has to answer for the rest."""
        return self._find(words.rare or words.content) if len(words.content) > 1 else {}

    def _find(self, texts: Sequence[str]) -> _Found:
        if (key := tuple(texts)) not in self._found:
            sought = [each for each in map(SoughtText, texts) if each.characters]
            characters = "".join(each.characters for each in sought)
            enough = len(characters) >= (_SHORTEST_WORD if characters.isascii() else 2)
            self._found[key] = photos_with_all(self._db, sought) if enough else {}
        return self._found[key]

    def _ranked(self, selection: Selection, found: _Found) -> Iterator[Ranked]:
        """Exact readings first."""
        for exact in (True, False):
            some = {photo_id: each for photo_id, each in found.items() if each.exact == exact}
            yield from self._in_order(selection, some)

    def _in_order(self, selection: Selection, found: _Found) -> Iterator[Ranked]:
        allowed = selection.wanted.photo_ids
        if photo_ids := frozenset(found) if allowed is None else allowed.intersection(found):
            among = Selection(self._db, replace(selection.wanted, photo_ids=photo_ids))
            yield from self._marked(self._retrieve(among), found)

    def _marked(self, photos: Iterable[Ranked], found: _Found) -> Iterator[Ranked]:
        for photo, lines in self._with_lines(iter(photos)):
            if lines and (occurrence := found.get(photo.photo_id)):
                photo = photo._replace(region=_box_around(lines, occurrence))
            yield photo

    def _with_lines(self, photos: Iterator[Ranked]) -> Iterator[_WithLines]:
        while run := list(islice(photos, _RUN)):
            lines = lines_of(self._db, [photo.photo_id for photo in run])
            yield from ((photo, lines.get(photo.photo_id)) for photo in run)


class _Words:
    """What to look for in the pictures' text, for one sentence."""

    def __init__(self, sentence: str) -> None:
        typed = TypedText(sentence)
        positions = typed.content() or list(range(len(typed)))
        tokens = [typed.tokens[position] for position in positions[:_MOST_WORDS]]
        self.phrase = typed.piece(range(positions[0], positions[-1] + 1)) if positions else ""
        self.content = [token.text for token in tokens]
        self.rare = [token.text for token in tokens if _is_rare(token)]
        self.are_rare = bool(self.rare)
        self.codes = [token.text for token in tokens if _is_code(token.text)]
        is_number = all(token.is_number for token in tokens) and _is_code(self.phrase)
        is_text = bool(self.codes) or is_number or len(tokens) >= _LONG_PHRASE
        quotes = [typed.piece(span) for span in typed.quotes]
        in_order = (quotes, [self.phrase] * is_text, self.codes)
        self.meant_as_text = [texts for texts in in_order if texts]


def _is_rare(token: Token) -> bool:
    return not token.is_ordinary and len("".join(token.words)) >= _SHORTEST_WORD


def _is_code(text: str) -> bool:
    return any(map(str.isdigit, text)) and sum(map(str.isalnum, text)) >= _SHORTEST_CODE


def _is_document(lines: Parts | None) -> bool:
    return lines is not None and len(lines.texts) >= _DOCUMENT_LINES


def _without_signs(photos: Iterator[_WithLines], phrase: str) -> Iterator[_WithLines]:
    """Those left out come back with the others that show the phrase."""
    sought = SoughtText(phrase)
    for photo, lines in photos:
        can_be_found = lines and len(sought.characters) >= _SHORTEST_WORD
        if lines and can_be_found and (occurrence := sought.find(ReadText(folded(lines.texts)))):
            photo = photo._replace(region=(box := _box_around(lines, occurrence)))
            if box[2] * box[3] >= _SIGN_AREA:
                continue
        yield photo, lines


def _box_around(lines: Parts, occurrence: Occurrence) -> tuple[float, float, float, float]:
    assert lines.boxes is not None
    boxes = lines.boxes[list(occurrence.lines)].astype(float)
    start, end = boxes[:, :2].min(axis=0), (boxes[:, :2] + boxes[:, 2:]).max(axis=0)
    left, top, width, height = np.concatenate([start, np.minimum(end, 1) - start]).round(4).tolist()
    return left, top, width, height
