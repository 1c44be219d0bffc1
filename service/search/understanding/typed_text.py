"""A query as tokens, and what the words around a run of them say about it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from indexer.catalog.terms import words_in
from service.search.understanding import lexicon

_TOKEN = re.compile(r"[^\s,;:!?()\[\]\"“”„«»、。]+")
_QUOTED = re.compile(r"[\"“„«]([^\"“”„«»]+)[\"”“»]")
_POSSESSIVE = re.compile(r"['\u2019]s$", re.IGNORECASE)
_CLAUSE_BREAK = re.compile(r"[,;:!?().]")
_MOST_READ = 48  # The model reads little further, and each token costs lookups.
_AROUND_A_WORD = ".'\u2018\u2019#"


@dataclass(frozen=True)
class Token:
    text: str
    """As typed, without the punctuation around it or a possessive's ending."""

    start: int
    end: int
    possessive: bool
    starts_clause: bool

    @cached_property
    def lower(self) -> str:
        return self.text.lower().replace("\u2019", "'")

    @cached_property
    def words(self) -> list[str]:
        """As the full-text index has them."""
        return words_in(self.text)

    @cached_property
    def is_content(self) -> bool:
        return bool(self.words) and self.lower not in lexicon.FUNCTION_WORDS

    @cached_property
    def is_number(self) -> bool:
        return all(map(str.isdigit, self.words))

    @cached_property
    def is_ordinary(self) -> bool:
        """Whether it is an everyday English word, or several joined: `t-shirt`."""
        words = [word for word in self.words if not (len(word) == 1 and "a" <= word <= "z")]
        return not self.is_content or all(map(lexicon.is_ordinary, words))


class TypedText:
    """Tokens are claimed as they are understood. What is unclaimed in the end is the sentence."""

    def __init__(self, text: str, literal: Sequence[str] = ()) -> None:
        self.text = text
        self.tokens = list(_tokens(text))
        self.claimed: set[int] = set()
        self.literal = {
            position
            for piece in filter(None, map(str.strip, literal))
            for found in re.finditer(rf"(?<!\w){re.escape(piece)}(?!\w)", text, re.IGNORECASE)
            for position in self._within(*found.span())
        }
        spans = (self._within(*found.span(1)) for found in _QUOTED.finditer(text))
        self.quotes = [span for span in spans if span and self.literal.isdisjoint(span)]
        self._fixed = self.literal.union(*self.quotes)

    def __len__(self) -> int:
        return len(self.tokens)

    def word(self, position: int) -> str:
        return self.tokens[position].lower if 0 <= position < len(self) else ""

    def is_free(self, position: int) -> bool:
        """Whether it may still be read as a fact or an exclusion."""
        taken = position in self.claimed or position in self._fixed
        return 0 <= position < min(len(self), _MOST_READ) and not taken

    def piece(self, span: range) -> str:
        last = self.tokens[span[-1]]
        return self.text[self.tokens[span[0]].start : last.start + len(last.text)]

    def words(self, span: range) -> list[str]:
        return [word for position in span for word in self.tokens[position].words]

    def before(self, span: range) -> str:
        return "" if self.tokens[span[0]].starts_clause else self.word(span[0] - 1)

    def modifies(self, span: range) -> bool:
        """Whether an everyday word follows that it may describe, as in `turkey sandwich`."""
        if span.stop >= len(self) or span.stop in self.claimed:
            return False
        following = self.tokens[span.stop]
        return following.is_content and following.is_ordinary and not following.starts_clause

    def follows_article(self, span: range) -> bool:
        """Also with adjectives between: `a yellow frisbee`."""
        position = span[0]
        while not self.tokens[position].starts_clause:
            position -= 1
            if position in self.claimed or not self.tokens[position].is_content:
                return self.word(position) in lexicon.ARTICLES
        return False

    def is_alone(self, span: range) -> bool:
        """Whether nothing else is left to look for."""
        return all(position in span for position in self.content())

    def touches_claimed(self, span: range) -> bool:
        return span[0] - 1 in self.claimed or span.stop in self.claimed

    def is_capitalised(self, span: range) -> bool:
        """By choice: not to start a sentence, nor because all of its words are."""
        first = self.tokens[span[0]]
        if not first.text[0].isupper() or span[0] == 0:
            return False
        return any(token.text[0].islower() for token in self.tokens)

    @cached_property
    def is_foreign(self) -> bool:
        """Whether it is a sentence in another language, whose everyday words we do not know."""
        # With a capital inside a sentence, such a word is part of a name: `in Las Vegas`.
        words = (token.lower if token.starts_clause else token.text for token in self.tokens)
        return not lexicon.FOREIGN_FUNCTION_WORDS.isdisjoint(words) or (
            sum(token.text.islower() and not token.is_ordinary for token in self.tokens)
            > max(2, len(self) / 2)
        )

    def content(self) -> list[int]:
        """The unclaimed tokens that say something."""
        return [position for position in self._content if position not in self.claimed]

    @cached_property
    def _content(self) -> list[int]:
        return [n for n, token in enumerate(self.tokens[:_MOST_READ]) if token.is_content]

    def without(self, dropped: Iterable[int]) -> str:
        """The text without these tokens, and without the small words that they leave dangling."""
        if not (gone := set(dropped)):
            return self.text
        for position in sorted(gone):
            while self._dangles(position := position - 1) and position not in gone:
                gone.add(position)
        kept = [position for position in range(len(self)) if position not in gone]
        while kept and self._dangles(kept[0]) and self.word(kept[0]) not in lexicon.ARTICLES:
            kept.pop(0)
        return " ".join(self.text[self.tokens[n].start : self.tokens[n].end] for n in kept)

    def _dangles(self, position: int) -> bool:
        return position >= 0 and not self.tokens[position].is_content

    def _within(self, start: int, end: int) -> range:
        inside = [
            n for n, token in enumerate(self.tokens) if start < token.end and token.start < end
        ]
        return range(inside[0], inside[-1] + 1) if inside else range(0)


def _tokens(text: str) -> Iterable[Token]:
    previous_end = None
    for found in _TOKEN.finditer(text):
        if not (bare := found[0].strip(_AROUND_A_WORD)):
            continue
        start = found.start() + found[0].index(bare)
        stem = _POSSESSIVE.sub("", bare)
        starts_clause = previous_end is None or bool(
            _CLAUSE_BREAK.search(text, previous_end, start)
        )
        previous_end = start + len(bare)
        yield Token(stem or bare, start, previous_end, stem != bare, starts_clause)
