"""The people tagged in a photo, as terms of the full-text index."""

from collections.abc import Iterable, Iterator

from indexer.catalog.terms import words_in


def person_terms(names: Iterable[str]) -> Iterator[str]:
    """Each by the whole name and by the first. A surname alone is too often a word: `White`."""
    for name in filter(words_in, names):
        yield from dict.fromkeys([person_term(name), person_term(name.split()[0])])


def person_term(name: str) -> str:
    return "§n" + "".join(words_in(name))[:128]
