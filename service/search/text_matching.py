"""Whether the text that was read in a picture has what was typed, and in which lines."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise, takewhile

from sqlalchemy import Connection

from indexer.catalog import text_index
from indexer.catalog.terms import words_in
from service.search.understanding.lexicon import is_ordinary

LONG_WORD = 6
"""From this many characters, a word may have one misread letter, or other spaces than typed."""


@dataclass(frozen=True)
class Occurrence:
    exact: bool
    lines: range


class ReadText:
    """A picture's folded lines as one run of characters, and where its words and lines end."""

    def __init__(self, folded: str) -> None:
        self._folded = folded
        self.characters = folded.replace(" ", "").replace("\n", "")

    @cached_property
    def word_breaks(self) -> list[int]:
        return [0, *accumulate(map(len, self._folded.split()))]

    @cached_property
    def line_breaks(self) -> list[int]:
        return list(accumulate(map(len, self._folded.replace(" ", "").split("\n"))))

    def whole_words(self, span: range) -> range:
        """The span, widened to the words that it lies in."""
        first = bisect_right(self.word_breaks, span.start) - 1
        return range(self.word_breaks[first], self.word_breaks[self._word_after(span)])

    def breaks_within(self, span: range) -> list[int]:
        """Counted from the span's start."""
        first = bisect_right(self.word_breaks, span.start)
        return [each - span.start for each in self.word_breaks[first : self._word_after(span)]]

    def lines_at(self, span: range) -> range:
        first, last = (bisect_right(self.line_breaks, position) for position in (span[0], span[-1]))
        return range(first, last + 1)

    def _word_after(self, span: range) -> int:
        return bisect_right(self.word_breaks, span[-1])


class SoughtText:
    """A word, a number or a phrase. It must have a letter or a digit."""

    def __init__(self, typed: str, other_digit: bool = False) -> None:
        """Another digit makes another number, so it counts as a misreading only if asked for."""
        self._other_digit = other_digit
        words = words_in(typed)
        self._words, self.characters = words, "".join(words)
        self._breaks = list(accumulate(map(len, words)))[:-1]
        parts = ["".join(words_in(part)) for part in typed.split()]
        self._in_long_word = [len(part) >= LONG_WORD for part in parts for _ in part]
        middle = len(self.characters) // 2
        self._halves = self.characters[:middle], self.characters[middle:]

    @property
    def index_terms(self) -> list[list[str]]:
        """A text that has it has all terms of one of these lists."""
        whole, (first, second) = self.characters, self._halves
        if len(whole) < text_index.GRAM:
            return [list(map(text_index.short_word_term, self._words))]
        inner = text_index.inner_terms
        start, end = text_index.start_term(whole), text_index.end_term(whole)
        if len(whole) < LONG_WORD:
            return [[start, *inner(whole), end]]
        # One misread letter leaves one half as it is.
        with_misreading = [[start, *inner(first)], [*inner(second), end]]
        return [inner(whole), *(with_misreading if any(self._in_long_word) else ())]

    def find(self, text: ReadText) -> Occurrence | None:
        """The first exact occurrence, or else the first close one."""
        close = None
        for start in _positions(text.characters, self.characters):
            span = range(start, start + len(self.characters))
            if text.whole_words(span) == span and text.breaks_within(span) == self._breaks:
                return Occurrence(True, text.lines_at(span))
            close = close or (span if self._is_spaced_otherwise(text, span) else None)
        close = close or next(self._misread(text), None)
        return Occurrence(False, text.lines_at(close)) if close else None

    def _is_spaced_otherwise(self, text: ReadText, span: range) -> bool:
        if len(span) < LONG_WORD:
            return False
        around = text.whole_words(span)
        if around == span:
            return self._is_plausible(text, span)
        # Run together with its neighbours. `for angel` has no `orange`.
        unbroken = set(text.breaks_within(span)) <= set(self._breaks)
        return unbroken and self._is_plausible(text, around)

    def _misread(self, text: ReadText) -> Iterator[range]:
        if not any(self._in_long_word):
            return
        (first, second), size = self._halves, len(self.characters)
        starts = list(_positions(text.characters, first))
        ends = [start + len(second) for start in _positions(text.characters, second)]
        for length in (size, size - 1, size + 1):
            for start in (*starts, *(end - length for end in ends)):
                span = range(start, start + length)
                if (
                    0 <= start <= len(text.characters) - length
                    and self._differs_in_one_letter(text.characters[start : span.stop])
                    and text.whole_words(span) == span
                    and self._is_plausible(text, span)
                ):
                    yield span

    def _differs_in_one_letter(self, read: str) -> bool:
        typed = self.characters
        same = sum(takewhile(bool, map(str.__eq__, typed, read)))
        typed_end, read_end = same + (len(typed) >= len(read)), same + (len(read) >= len(typed))
        changed = typed[same:typed_end] + read[same:read_end]
        return (
            typed[typed_end:] == read[read_end:]
            and any(map(str.isalnum if self._other_digit else str.isalpha, changed))
            and self._in_long_word[min(same, len(typed) - 1)]
        )

    def _is_plausible(self, text: ReadText, span: range) -> bool:
        """Not if it is other everyday words: `houses` is no misreading of `horses`."""
        line_breaks = (text.line_breaks[line] - span.start for line in text.lines_at(span)[:-1])
        if any(all(abs(found - typed) > 1 for typed in self._breaks) for found in line_breaks):
            return False
        read = text.characters[span.start : span.stop]
        if read.removesuffix("s") == self.characters.removesuffix("s"):
            return True
        edges = [0, *text.breaks_within(span), len(read)]
        words = [read[start:end] for start, end in pairwise(edges)]
        return not all(len(word) > 1 and is_ordinary(word) for word in words)


def _positions(characters: str, sought: str) -> Iterator[int]:
    position = -1
    while (position := characters.find(sought, position + 1)) >= 0:
        yield position


def photos_with_all(db: Connection, sought: Sequence[SoughtText]) -> dict[str, Occurrence]:
    """In the whole library. The lines are those of the longest, which says most."""
    sought = sorted(sought, key=lambda each: -len(each.characters))
    found = {}
    choices = [each.index_terms for each in sought]
    for photo_id, folded in text_index.candidates(db, choices).items():
        text, occurrences = ReadText(folded), []
        for each in sought:
            if (occurrence := each.find(text)) is None:
                break
            occurrences.append(occurrence)
        else:
            exact = all(occurrence.exact for occurrence in occurrences)
            found[photo_id] = Occurrence(exact, occurrences[0].lines)
    return found


def photos_showing(db: Connection, typed: str) -> frozenset[str]:
    """For the `text` filter: those that have all of these words, in any order."""
    words = [SoughtText(part) for part in typed.split() if words_in(part)]
    in_a_row = photos_with_all(db, [SoughtText(typed)]) if len(words) > 1 else {}
    return frozenset(photos_with_all(db, words)).union(in_a_row)
