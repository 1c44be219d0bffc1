"""Which of a query's words are names: of people, places, cameras, products and folders.

A name that is also an everyday word needs a sign that it is meant as a name. So `beach in Nice` is
a place, and `a nice view` is not.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from indexer.catalog.person_terms import person_term
from indexer.catalog.terms import camera_word_terms, place_term, place_terms_for, place_word_terms
from service.search.understanding import lexicon
from service.search.understanding.calendar_names import CALENDAR_WORDS, HOLIDAYS
from service.search.understanding.guesses import Guess
from service.search.understanding.holdings import Holdings
from service.search.understanding.typed_text import TypedText

_LONGEST_NAME = 5
_SHORT_QUERY = 5
_SHORTEST_CODE = 4
_SHORTEST_NUMBER = 5  # Shorter ones are in every camera's file names.
_ORDINAL = re.compile(r"[0-9]+(st|nd|rd|th|s)")
_TAKEN_WITH = re.compile(
    r"(?:\b(?:taken|shot|photos|pictures|pics) (?:with|on|by|from|using)(?: my| an?| the)?"
    r"|\b(?:with|on|from) my)$"
)
_EQUIPMENT = "case camera cameras lens charger cable phone box screen logo advert".split()
_BEFORE_A_DATE = (lexicon.DATE_PREPOSITIONS - {"of"}) | frozenset(
    "last this before after since until to between early mid late".split()
)


def name_guesses(typed: TypedText, holdings: Holdings) -> Iterator[Guess]:
    """From left to right, and the longest name at each place."""
    candidates = [guess for span in _spans(typed) for guess in _readings(typed, span, holdings)]
    return _held(typed, candidates, holdings)


def names_like_dates(typed: TypedText, holdings: Holdings) -> Iterator[Guess]:
    """Those to read before the dates: `Rio de Janeiro`, `Cape May`, or a girl called April."""
    dated = {position for position in range(len(typed)) if typed.word(position) in CALENDAR_WORDS}
    candidates = [
        guess
        for span in (_spans(typed) if dated else ())
        if not dated.isdisjoint(span)
        for guess in _readings(typed, span, holdings)
        if guess.kind in ("person", "place")
        and (len(span) > 1 or (guess.kind == "person" and not _is_marked_as_date(typed, span)))
    ]
    return _held(typed, candidates, holdings)


def _is_marked_as_date(typed: TypedText, span: range) -> bool:
    beside = typed.word(span[0] - 1), typed.word(span.stop)
    beyond = typed.word(span[0] - 2), typed.word(span.stop + 1)
    pairs = zip(beside, beyond, strict=True)
    if any(joint in lexicon.CONJUNCTIONS and other in CALENDAR_WORDS for joint, other in pairs):
        return True
    return (
        typed.before(span) in _BEFORE_A_DATE
        or beside[1] in ("to", "last", "this")
        or any(word[:1].isdigit() for word in (*beside, beyond[0] * (beside[0] == "of")))
    )


def _held(typed: TypedText, candidates: Sequence[Guess], holdings: Holdings) -> Iterator[Guess]:
    holdings.look_up(phrase for guess in candidates for phrase in guess.phrases)
    for guess in candidates:
        if all(map(typed.is_free, guess.span)) and holdings.holds(guess.phrases):
            yield _with_written_name(typed, guess, holdings)


def _spans(typed: TypedText) -> Iterator[range]:
    for start, first in enumerate(typed.tokens):
        stop = start
        while typed.is_free(stop) and stop - start < _LONGEST_NAME:
            if stop > start and typed.tokens[stop].starts_clause and typed.word(stop - 1) != "st":
                break
            stop += 1
        for end in range(stop, start, -1):
            last = typed.tokens[end - 1]
            if first.words and (last.is_content or (last.text.isupper() and len(last.text) > 1)):
                yield range(start, end)


def _readings(typed: TypedText, span: range, holdings: Holdings) -> Iterator[Guess]:
    """What the span could be by its grammar, the likeliest first."""
    text, first = typed.piece(span), typed.tokens[span[0]]
    if not (
        first.is_content or first.text[0].isupper() or first.lower in lexicon.FOREIGN_FUNCTION_WORDS
    ):
        return
    doubtful = len(span) == 1 and first.is_ordinary and not typed.is_capitalised(span)
    if holdings.has_facts:
        facts = []
        if _may_be_person(typed, span):
            facts.append(Guess("person", span, text, text, ((person_term(text),),), doubtful))
        if _may_be_place(typed, span):
            # Another language's name for a place may be an English word: `grass` for Grasse.
            is_english = doubtful and not (typed.is_foreign or text.isupper())
            terms = [place_term(text)] if is_english else place_terms_for(text)
            phrases = tuple((term,) for term in terms)
            facts.append(Guess("place", span, text, text, phrases, doubtful))
        yield from reversed(facts) if typed.before(span) in lexicon.PLACE_PREPOSITIONS else facts
        if _may_be_camera(typed, span):
            yield Guess("camera", span, text, text, (tuple(camera_word_terms(text)),))
        if _may_be_part_of_place(typed, span):
            yield Guess("place", span, text, text, (place_word_terms(text),))
    written = (holdings.word_phrase(typed.words(span)),)
    if _may_be_code(typed, span):
        yield Guess("code", span, text, text, written)
    elif _may_be_written_name(typed, span):
        # With no capital, it may be a thing that the dictionary lacks.
        yield Guess("word", span, text, text, written, doubtful=not text[0].isupper())


def _with_written_name(typed: TypedText, guess: Guess, holdings: Holdings) -> Guess:
    """A folder called `Portugal` is from there, even if its camera knew no position."""
    if guess.kind in ("code", "word") or _is_everyday(typed, guess.span):
        return guess
    return replace(guess, phrases=(*guess.phrases, holdings.word_phrase(typed.words(guess.span))))


def _is_everyday(typed: TypedText, span: range) -> bool:
    return all(typed.tokens[position].is_ordinary for position in span)


def _is_marked_as_name(typed: TypedText, span: range) -> bool:
    """German writes every noun with a capital."""
    marked = typed.is_capitalised(span) and not typed.is_foreign
    return marked and not typed.follows_article(span)


def _may_be_person(typed: TypedText, span: range) -> bool:
    if typed.before(span) in lexicon.ARTICLES:
        return False
    if not _is_everyday(typed, span) or len(span) > 1 or _is_marked_as_name(typed, span):
        return True
    first = typed.tokens[span[0]]
    if typed.follows_article(span):
        return False
    if first.possessive or typed.is_alone(span):
        return True
    is_subject = span[0] == 0 and first.text[0].isupper()
    if is_subject and typed.word(span.stop).endswith("ing"):
        return True
    has_cue = is_subject or typed.before(span) in ("with", "without", "and")
    return has_cue and not typed.modifies(span)


def _may_be_place(typed: TypedText, span: range) -> bool:
    before, first = typed.before(span), typed.tokens[span[0]]
    if first.is_number or before in ("a", "an"):
        return False
    if typed.word(span.stop) in lexicon.NAMED_AFTER_PLACES and before not in ("in", "from"):
        return False
    is_everyday = _is_everyday(typed, span)
    if before == "the" and (not is_everyday or len(span) > 1 or typed.is_capitalised(span)):
        if typed.modifies(span):
            return False
        before = typed.word(span[0] - 2)
    if before in lexicon.ARTICLES:
        return False
    if typed.is_alone(span) or (not is_everyday and not typed.is_foreign):
        return True
    if before in lexicon.PLACE_PREPOSITIONS and typed.is_capitalised(span):
        return True
    if _is_marked_as_name(typed, span):
        return True
    if typed.modifies(span) or (len(span) == 1 and first.lower in lexicon.COLOURS):
        return False
    return (
        before in lexicon.PLACE_PREPOSITIONS
        or (before in lexicon.CONJUNCTIONS and span[0] - 2 in typed.claimed)
        or (typed.touches_claimed(span) and not typed.follows_article(span))
        or (len(typed) <= _SHORT_QUERY and (len(span) > 1 or not is_everyday))
    )


def _may_be_part_of_place(typed: TypedText, span: range) -> bool:
    """`Yosemite`, for Yosemite Valley."""
    tokens = [typed.tokens[position] for position in span]
    is_name = all(len(token.text) > 3 and not token.is_ordinary for token in tokens)
    return (
        is_name and not (typed.is_foreign or tokens[-1].possessive) and _may_be_place(typed, span)
    )


def _may_be_camera(typed: TypedText, span: range) -> bool:
    first, following = typed.tokens[span[0]], typed.word(span.stop)
    if first.is_number or not first.is_content:
        return False
    if _TAKEN_WITH.search(" ".join(map(typed.word, range(span[0] - 3, span[0])))):
        return not first.is_ordinary or not first.text.islower() or len(span) > 1
    is_in_the_picture = (
        typed.follows_article(span)
        or typed.before(span).endswith("ing")
        or following in _EQUIPMENT
        or (following in lexicon.PREPOSITIONS and typed.word(span.stop + 1) in lexicon.ARTICLES)
    )
    return not is_in_the_picture and not _is_everyday(typed, span)


def _may_be_code(typed: TypedText, span: range) -> bool:
    """`ZX300`, `ZX 300`, `IMG_0042.jpg` or `4006381333931`."""
    tokens, words = [typed.tokens[position] for position in span], typed.words(span)
    if not any(map(str.isdigit, words)) or any(token.is_ordinary for token in tokens):
        return False
    if any(_ORDINAL.fullmatch(token.lower) for token in tokens):
        return False
    shortest = _SHORTEST_NUMBER if tokens[0].is_number else _SHORTEST_CODE
    return len("".join(words)) >= shortest or (typed.is_alone(span) and not typed.claimed)


def _may_be_written_name(typed: TypedText, span: range) -> bool:
    """One in a folder's name, a caption or an item's metadata."""
    tokens = [typed.tokens[position] for position in span]
    if any(map(str.isdigit, typed.words(span))) or not all(token.is_content for token in tokens):
        return False
    if typed.is_foreign or typed.follows_article(span):
        return False
    if tuple(token.lower for token in tokens) in HOLIDAYS:
        return False  # It is a date, or else it describes a thing: `Christmas lights`.
    if typed.word(span.stop) in lexicon.NAMED_AFTER_PLACES:
        return False
    return all(
        not typed.tokens[position].is_ordinary
        or typed.is_capitalised(range(position, position + 1))
        for position in span
    )
