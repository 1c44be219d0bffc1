"""Puts the parser's parts together: a query in, its guesses and its sentence out."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

from indexer.catalog.filters import Phrase
from service.search.understanding import lexicon
from service.search.understanding.date_guesses import date_guesses
from service.search.understanding.guesses import Guess, Kind
from service.search.understanding.holdings import Holdings
from service.search.understanding.media_guesses import media_guesses
from service.search.understanding.name_guesses import name_guesses, names_like_dates
from service.search.understanding.negations import with_negations
from service.search.understanding.typed_text import TypedText

Group = tuple[Phrase, ...]
"""An entry must hold one of them."""

_ANY_PHOTO = "a photo"
# Where a plural is more than an `s`: parties, beaches, boxes.
_OTHER_NUMBER = re.compile(r"(?<=..[^aeiou])(?:ies|y)$|(?:(?<=[cs]h|ss)|(?<=x))(?:es)?$")


@dataclass(frozen=True)
class Interpretation:
    sentence: str
    """What the model reads."""

    has_words: bool = True
    """Whether anything is left to look for. If not, `sentence` only orders the photos that fit."""

    guesses: tuple[Guess, ...] = ()
    limits: tuple[Group, ...] = ()
    """What is no guess, and leaves other photos out: `video of`."""

    required: tuple[Group, ...] = ()
    refused: Group = ()
    words: tuple[Group, ...] = ()
    """Each of the remaining words, in the forms in which an entry may hold it."""

    typed: str = ""

    @property
    def excluded_things(self) -> list[str]:
        return [guess.value for guess in self.guesses if guess.kind == "thing"]


def interpret(
    text: str,
    holdings: Holdings,
    literal: Sequence[str] = (),
    overruled: Collection[Kind] = (),
    today: date | None = None,
) -> Interpretation:
    """Guesses of an `overruled` kind leave the sentence all the same, but ask for nothing."""
    typed = TypedText(text, literal)
    holdings.look_up(form for n in typed.content() for form in _forms(typed, n, holdings))
    guesses = with_negations(typed, _facts(typed, holdings, today or date.today()))
    guesses = list(_without_qualifiers(guesses, holdings))
    typed.claimed.update(_framing_words(typed, guesses))
    remaining = typed.content()
    if remaining:
        kept = (guess for guess in guesses if guess.doubtful or guess.kind == "phrase")
        shared = {position for guess in kept if not guess.negated for position in guess.span}
        sentence = typed.without(typed.claimed - shared)
    else:
        facts = {position for guess in guesses if not guess.negated for position in guess.span}
        sentence = typed.without(typed.claimed - facts) or _ANY_PHOTO
    guesses = [guess for guess in guesses if guess.kind not in overruled]
    facts_asked = [guess for guess in guesses if not guess.negated and guess.kind != "media"]
    return Interpretation(
        sentence,
        has_words=bool(remaining) or not typed.claimed,
        guesses=tuple(guesses),
        limits=tuple(
            guess.phrases for guess in guesses if guess.kind == "media" and not guess.negated
        ),
        required=_grouped(typed, facts_asked, holdings),
        refused=tuple(_refused(typed, guesses, holdings)),
        words=tuple(
            holdings.possible(_forms(typed, position, holdings))
            for position in remaining
            if position not in typed.literal
        ),
        typed=text,
    )


def _facts(typed: TypedText, holdings: Holdings, today: date) -> list[Guess]:
    guesses: list[Guess] = []

    def accept(found: Iterable[Guess]) -> None:
        for guess in found:
            guesses.append(guess)
            typed.claimed.update(guess.span)

    accept(_quoted(typed, holdings))
    accept(media_guesses(typed, holdings))
    accept(names_like_dates(typed, holdings))
    # One fact can vouch for its neighbour, as in `nice france`, so a find earns a second reading.
    for _ in range(2):
        if holdings.has_facts:
            accept(date_guesses(typed, holdings, today))
        accept(name_guesses(typed, holdings))
        if not guesses:
            break
    return guesses


def _without_qualifiers(guesses: Sequence[Guess], holdings: Holdings) -> Iterator[Guess]:
    """`not in Porto, Portugal` says which Porto, and does not ask for the rest of Portugal."""
    yield from guesses[:1]
    for previous, guess in pairwise(guesses):
        follows_refused_place = previous.negated and previous.span.stop == guess.span[0]
        if not (
            follows_refused_place
            and previous.kind == guess.kind == "place"
            and not guess.negated
            and holdings.holds(previous.phrases, guess.phrases)
        ):
            yield guess


def _framing_words(typed: TypedText, guesses: Sequence[Guess]) -> set[int]:
    """Those that only lead up to a fact: `shot on my iPhone`, or `our trip to Portugal`."""
    content, framing = set(typed.content()) - typed.literal, set[int]()
    for guess in guesses:
        if guess.kind not in ("date", "place", "camera"):
            continue
        verb = max((position for position in content if position < guess.span[0]), default=-1)
        if typed.word(verb) in lexicon.TAKING and not typed.follows_article(range(verb, verb + 1)):
            framing.add(verb)
    is_somewhere = any(guess.kind == "place" and not guess.negated for guess in guesses)
    if is_somewhere and all(
        typed.word(position) in lexicon.TRIPS for position in content - framing
    ):
        return content
    return framing


def _quoted(typed: TypedText, holdings: Holdings) -> Iterator[Guess]:
    for span in typed.quotes:
        phrase = holdings.word_phrase(typed.words(span))
        if phrase and holdings.holds([phrase]):
            yield Guess("phrase", span, typed.piece(span), typed.piece(span), (phrase,))


def _forms(typed: TypedText, position: int, holdings: Holdings) -> list[Phrase]:
    """As typed, and with or without a plural's ending."""
    *start, last = typed.tokens[position].words
    endings = [last]
    if last.isalpha() and len(last) > 2:
        endings.append(last[:-1] if last.endswith("s") and not last.endswith("ss") else last + "s")
        if (other := _OTHER_NUMBER.sub(_in_other_number, last)) != last:
            endings.append(other)
    return [holdings.word_phrase([*start, ending]) for ending in endings]


def _in_other_number(ending: re.Match[str]) -> str:
    return {"ies": "y", "y": "ies", "es": "", "": "es"}[ending[0]]


def _refused(typed: TypedText, guesses: Sequence[Guess], holdings: Holdings) -> Iterator[Phrase]:
    for guess in guesses:
        if guess.kind != "thing":
            yield from guess.phrases if guess.negated else ()
        elif holdings.holds(written := [holdings.word_phrase(typed.words(guess.span))]):
            yield from written  # `shoes not red` leaves out an item whose colour is red.


def _grouped(typed: TypedText, guesses: Sequence[Guess], holdings: Holdings) -> tuple[Group, ...]:
    groups = [holdings.possible(guess.phrases) for guess in guesses[:1]]
    for previous, guess in pairwise(guesses):
        if _are_alternatives(typed, previous, guess, holdings):
            groups[-1] += holdings.possible(guess.phrases)
        else:
            groups.append(holdings.possible(guess.phrases))
    return tuple(groups)


def _are_alternatives(typed: TypedText, first: Guess, second: Guess, holdings: Holdings) -> bool:
    """No photo is from both `Spain and Portugal`, but one is from `Porto, Portugal`."""
    between = {typed.word(position) for position in range(first.span.stop, second.span[0])}
    if "or" in between:
        return True
    if first.kind != second.kind or first.kind not in ("place", "date", "camera"):
        return False
    if first.kind == "date":
        return first.recurs == second.recurs or "and" in between
    return "and" in between or not holdings.holds(first.phrases, second.phrases)
