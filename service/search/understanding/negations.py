"""What follows `not` or `without`: a fact to refuse, or a thing that should not be seen."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from indexer.catalog.terms import is_country_or_region
from service.search.understanding import lexicon
from service.search.understanding.guesses import Guess
from service.search.understanding.typed_text import TypedText

_LONGEST_THING = 3
_MOST_THINGS = 4  # Each costs a run of the model.
_VERBS = ("is", "are", "was", "were", "has", "have", "but", "while", "who", "which", "that")
_WRITING = ("sign", "signs", "says", "saying", "reads", "zone")


def with_negations(typed: TypedText, guesses: Sequence[Guess]) -> list[Guess]:
    """The guesses, of which some are now negated, and one more for each excluded thing."""
    by_start = {guess.span[0]: guess for guess in guesses}
    for position in range(len(typed)):
        if typed.is_free(position) and (
            _negates(typed, position) or _is_outside_a_place(typed, position, by_start)
        ):
            things = sum(guess.kind == "thing" for guess in by_start.values())
            for guess in list(_negated(typed, position, by_start, _MOST_THINGS - things)):
                by_start[guess.span[0]] = guess
                typed.claimed.update(range(position, guess.span.stop))
    return [by_start[start] for start in sorted(by_start)]


def _negates(typed: TypedText, position: int) -> bool:
    """Not in `do not enter` or `a no parking sign`."""
    word, before = typed.word(position), typed.word(position - 1)
    if word not in lexicon.NEGATIONS or before in ("do", "a", "an", "the", "me", *_WRITING):
        return False
    if word != "no":
        return True
    following = [typed.word(position + step) for step in range(1, 4)]
    return not (following[0].isdigit() or any(word in _WRITING for word in following))


def _is_outside_a_place(typed: TypedText, position: int, by_start: dict[int, Guess]) -> bool:
    """`outside Portugal`. Outside a town is more often near it."""
    if typed.word(position) != "outside":
        return False
    start = position + 1
    while start not in by_start and typed.word(start) in ("of", "the"):
        start += 1
    guess = by_start.get(start)
    if guess is None or guess.kind != "place" or typed.tokens[start].starts_clause:
        return False
    return guess.value.isupper() or is_country_or_region(guess.value)


def _negated(
    typed: TypedText, negation: int, by_start: dict[int, Guess], most_things: int
) -> Iterator[Guess]:
    """Each of a list: `without cars or people`."""
    start = negation
    while True:
        first = start + 1
        while first not in by_start and typed.is_free(first) and not typed.tokens[first].is_content:
            if typed.word(first) in lexicon.NEGATIONS:
                return
            first += 1
        if guess := by_start.get(first):
            guess = replace(guess, negated=True, doubtful=False)
        elif most_things > 0 and (span := _thing_at(typed, first)) and _can_be_seen(typed, span):
            guess = Guess("thing", span, "", typed.piece(span), negated=True)
            most_things -= 1
        else:
            return
        shown_from = start if start == negation else first
        yield replace(guess, text=typed.piece(range(shown_from, guess.span.stop)))
        start = guess.span.stop
        if _list_goes_on(typed, start):
            start -= 1  # A comma is no token.
        elif typed.word(start) not in lexicon.CONJUNCTIONS or typed.word(start + 1) == "with":
            return


def _list_goes_on(typed: TypedText, position: int) -> bool:
    """After the comma of `without people, cars or bikes`, and not of `without people, at night`."""
    if position >= len(typed) or not typed.tokens[position].starts_clause:
        return False
    rest = (token for token in typed.tokens[position:] if token.lower not in lexicon.ARTICLES)
    small_words = (token for token in rest if not token.is_content)
    joint = next(small_words, None)
    return bool(
        joint and joint is not typed.tokens[position] and joint.lower in lexicon.CONJUNCTIONS
    )


def _thing_at(typed: TypedText, first: int) -> range:
    """Up to the next preposition, verb or comma: `a leash` in `without a leash on the beach`."""
    stop = first
    for position in range(first, first + _LONGEST_THING + 1):
        word = typed.word(position)
        if not typed.is_free(position) or word in _VERBS:
            break
        token = typed.tokens[position]
        if position > first and (token.starts_clause or _starts_action(typed, position)):
            break
        if token.is_content:
            stop = position + 1
        elif word not in lexicon.ARTICLES or not typed.word(position - 1).endswith("ing"):
            break
    return range(first, stop)


def _can_be_seen(typed: TypedText, span: range) -> bool:
    """Not a place or a year that the library does not hold: `not in Spain`, `not from 1987`."""
    is_named = typed.tokens[span[0]].is_number or typed.is_capitalised(span)
    return not (is_named and typed.before(span) in ("in", "from"))


def _starts_action(typed: TypedText, position: int) -> bool:
    """`riding` in `without a helmet riding a bike`, and not `without a tall building`."""
    word, following = typed.word(position), typed.word(position + 1)
    return (word.endswith("ing") and bool(following)) or (
        word.endswith("s") and following in lexicon.ARTICLES
    )
