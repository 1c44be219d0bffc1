"""From a typed place to the terms that find it."""

from collections.abc import Callable, Iterator

from indexer.catalog.terms import (
    is_country_or_region,
    place_term,
    place_terms_for,
    place_word_terms,
    words_in,
)

Choice = list[tuple[str, ...]]
"""Phrases of terms, of which an entry must hold one."""

_MOST_WORDS = 8


def place_choices(typed: str, is_held: Callable[[Choice], bool]) -> Iterator[Choice]:
    """One choice for each name in `Porto, Portugal` or `Arezzo Italy`.

    `is_held` says whether any entry that the caller may see meets a choice.
    """
    for part in filter(words_in, typed.split(",")):
        yield from _names_in(part.split(), is_held) or [[(place_term(part),)]]


def _names_in(words: list[str], is_held: Callable[[Choice], bool]) -> list[Choice] | None:
    """Takes the longest name at the start, again and again. None if some words name nothing."""
    for end in range(len(words), 0, -1) if len(words) <= _MOST_WORDS else ():
        if choice := _one_name(" ".join(words[:end]), is_held):
            rest = [word for word in words[end:] if words_in(word)]
            others = _names_in(rest, is_held) if rest else []
            return None if others is None else [choice, *others]
        if end > 1 and is_country_or_region(" ".join(words[:end])):
            break  # `New Mexico` is not a place called New that lies in Mexico.
    return None


def _one_name(name: str, is_held: Callable[[Choice], bool]) -> Choice | None:
    """A whole name if the library has it, so that York is not also New York; else its words."""
    whole: Choice = [(term,) for term in place_terms_for(name)]
    if is_held(whole):
        return whole
    words = place_word_terms(name)
    if words and not is_country_or_region(name) and is_held([words]):
        return [words]
    return None
