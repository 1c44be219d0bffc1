"""Which of a query's words are dates: `in May`, and not `a dog may jump`."""

from collections.abc import Iterator
from datetime import date
from itertools import takewhile

from service.search.understanding import lexicon
from service.search.understanding.calendar_names import HOLIDAYS, MONTHS, SEASON_NAMES
from service.search.understanding.date_grammar import LONGEST_DATE, read_date
from service.search.understanding.guesses import Guess
from service.search.understanding.holdings import Holdings
from service.search.understanding.periods import Period
from service.search.understanding.typed_text import TypedText

_BEFORE_A_NUMBER = ("a", "an", "number", "no", "model", "room")


def date_guesses(typed: TypedText, holdings: Holdings, today: date) -> Iterator[Guess]:
    end = 0
    for start in range(len(typed)):
        if start < end:
            continue
        free = takewhile(typed.is_free, range(start, start + LONGEST_DATE))
        if not (reading := read_date([_date_word(typed, position) for position in free], today)):
            continue
        period, span = reading[0], range(start, end := start + reading[1])
        if _is_meant(typed, span, period) and holdings.holds(period.phrases):
            written = (holdings.word_phrase(typed.words(run)) for run in _as_written(typed, span))
            phrases = (*period.phrases, *written)
            yield Guess(
                "date", span, typed.piece(span), period.label, phrases, recurs=not period.days
            )


def _date_word(typed: TypedText, position: int) -> str:
    """The ending of `the 1960's` makes a decade."""
    token = typed.tokens[position]
    is_decade = token.possessive and token.lower.isdigit() and token.lower.endswith("0")
    return token.lower + "s" * is_decade


def _as_written(typed: TypedText, span: range) -> list[range]:
    """A name fits too if it has the date as typed: `Summer 2019`, or a `2019 calendar`.

    One word alone will do only for a holiday: `IMG_2019` is not from that year, nor is `Aunt May`
    from May.
    """
    if len(span) > 1 or (typed.word(span[0]),) in HOLIDAYS:
        return [span]
    pairs = range(span[0] - 1, span.stop), range(span[0], span.stop + 1)
    content = set(typed.content())
    return [pair for pair in pairs if content.issuperset(pair)]


def _is_meant(typed: TypedText, span: range, period: Period) -> bool:
    before, first = typed.before(span), typed.tokens[span[0]]
    if before in ("his", "her", "their") and _date_word(typed, span[-1]).endswith(("0s", "ties")):
        return False  # `a man in his 60s`
    if period.days:
        return before not in _BEFORE_A_NUMBER  # `a 1965 Mustang`
    if typed.is_alone(span) or (period.day and before not in lexicon.ARTICLES and period.day > 9):
        return True
    if before == "the" and (first.lower in SEASON_NAMES or period.day):
        before = typed.word(span[0] - 2)
    is_everyday = first.is_ordinary or first.lower not in MONTHS or typed.is_foreign
    if not is_everyday:
        return before not in lexicon.ARTICLES and not first.possessive
    if typed.modifies(span):  # `in summer clothes`, `Christmas tree`
        return False
    if first.lower == "fall" and before not in ("in", "during"):
        return False
    return (
        before in lexicon.DATE_PREPOSITIONS | lexicon.NEGATIONS
        or (before in lexicon.CONJUNCTIONS and span[0] - 2 in typed.claimed)
        or (typed.touches_claimed(span) and before not in lexicon.ARTICLES)
        or (not typed.is_foreign and typed.is_capitalised(span) and not typed.follows_article(span))
    )
