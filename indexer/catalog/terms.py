"""Words and facts as the terms of a full-text index.

A fact's term starts with a sign that no word has, so one index serves both and intersects them.
"""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from functools import cache, lru_cache
from typing import Literal

from indexer.media.embedded_facts import Facts
from indexer.media.gazetteer import all_regions, places_also_called

Value = str | int | float | bool | None
Media = Literal["photo", "video"]
Shape = Literal["landscape", "portrait", "square", "panorama"]

_LONGEST_WORD = 64
# Scripts with no spaces between words: Thai, Lao, Burmese, Khmer, kana and Han.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uf900-\ufaff"
    "\U00020000-\U0003ffff"
)
_ASCII_WORD = re.compile(r"[0-9]+|[a-z]+")
# Marks that people write or leave out at will. In Indic scripts marks are vowels, and stay.
_OPTIONAL = re.compile(
    "[\u0300-\u036f"  # Accents.
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"  # Hebrew points.
    "\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06ed"  # Arabic points, and its stretching line.
    "\u00ad\u200c\u200d\u2060\ufe00-\ufe0f]"  # Soft hyphens, joiners and variation selectors.
)
_PLAIN = str.maketrans(
    "øłđħı\u2019\u2018\u02bc\u0671\u06cc\u0649\u06a9", "oldhi'''\u0627\u064a\u064a\u0643"
)
# The possessive of `Anna's`, and the article of `l'été`.
_CLITIC = re.compile(r"(?<=\w)'s(?![^\W_])|(?<![^\W_])[ld]'(?=\w)")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]{1,30})?([eE][-+]?[0-9]{1,2})?")
_SAME_FORMAT = {
    "jpg": "jpeg",
    "heic": "heif",
    "tif": "tiff",
    "jp2": "jpeg2000",
    "jpegxl": "jxl",
    "m4v": "mp4",
    "m2ts": "mts",
    "mpeg": "mpg",
}


def words_in(text: str) -> list[str]:
    """Without case or accents. `IMG_0042` and `Lisbon2019` are two words each."""
    return _split(_folded(text), keep_clitics=False)


def place_key(name: str) -> str:
    """A name as one word, so that `Côte d'Ivoire` and `cote divoire` are the same."""
    return "".join(_split(_folded(name), keep_clitics=True))[: 2 * _LONGEST_WORD]


def fact_terms(facts: Facts, place: Sequence[str]) -> Iterator[str]:
    yield media_term(media_of(facts))
    if facts.format:
        yield format_term(facts.format)
    if facts.camera:
        yield camera_term(facts.camera)
        yield from camera_word_terms(facts.camera)
    yield from map(shape_term, _shapes(facts.width, facts.height))
    yield from place_terms(tuple(place))


def media_of(facts: Facts) -> Media:
    return "photo" if facts.duration is None else "video"


def media_term(media: Media) -> str:
    return f"§v{media}"


@lru_cache(256)
def format_term(name: str) -> str:
    joined = "".join(words_in(name))[:_LONGEST_WORD]
    return f"§f{_SAME_FORMAT.get(joined, joined)}"


def place_term(name: str) -> str:
    return f"§p{place_key(name)}"


@lru_cache(4096)
def place_terms(place: tuple[str, ...]) -> tuple[str, ...]:
    """What an entry holds of its place: each name alone, with its country, and word by word."""
    return (
        *map(place_term, place),
        *(f"§q{place_key(name)}{place_key(place[-1])}" for name in place),
        *(term for name in place for term in place_word_terms(name)),
    )


@lru_cache(4096)
def place_terms_for(name: str) -> tuple[str, ...]:
    """An entry is from a place with this whole name, in any language, if it holds any of these."""
    key = place_key(name)
    return (f"§p{key}", *(f"§q{place}" for place in places_also_called(key)))


def place_word_terms(name: str) -> tuple[str, ...]:
    return tuple(f"§l{word}" for word in words_in(name))


def is_country_or_region(name: str) -> bool:
    return place_key(name) in _countries_and_regions()


@lru_cache(256)
def camera_term(name: str) -> str:
    return "§k" + _digest(" ".join(name.casefold().split()))


def camera_word_terms(name: str) -> list[str]:
    return [f"§c{word}" for word in words_in(name)]


def shape_term(shape: Shape) -> str:
    return f"§s{shape}"


def value_term(field: str, value: Value) -> str:
    """Equal numbers share a term, however they are written. Text is taken exactly as it is."""
    if isinstance(value, bool):
        value = str(value).lower()
    written = (
        f"'{value}" if isinstance(value, str) else str(Decimal(repr(value)).as_integer_ratio())
    )
    return "§m" + _digest(f"{field.casefold()}\0{written}")


def number_in(value: Value) -> int | float | None:
    """A number, or text that is one as JSON writes it: `007` is no number."""
    if isinstance(value, str) and (match := _NUMBER.fullmatch(value)):
        return float(value) if match[2] or match[3] else int(value)
    return None if isinstance(value, str | bool) else value


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = _OPTIONAL.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_PLAIN)
    return unicodedata.normalize("NFC", bare).lower()


def _split(folded: str, keep_clitics: bool) -> list[str]:
    if not keep_clitics and "'" in folded:
        folded = _CLITIC.sub("", folded)
    find_words = _ASCII_WORD.findall if folded.isascii() else _unicode_word_finder()
    return [word[:_LONGEST_WORD] for word in find_words(folded)]


@cache
def _unicode_word_finder() -> Callable[[str], list[str]]:
    import regex  # `re` has no class for combining marks. Plain English never pays for the import.

    letter = rf"[\p{{L}}\p{{Nl}}\p{{No}}--[{UNSPACED}]]"
    return regex.compile(rf"(?V1)[{UNSPACED}]|\d+|{letter}(?:{letter}|\p{{M}})*").findall


@cache
def _countries_and_regions() -> frozenset[str]:
    names = {name for region in all_regions() for name in (region.name, region.country)}
    return frozenset(map(place_key, names))


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=12).hexdigest()


def _shapes(width: int, height: int) -> list[Shape]:
    if not (width and height):
        return []
    if abs(width - height) <= 0.02 * max(width, height):
        return ["square"]
    if width < height:
        return ["portrait"]
    return ["landscape", "panorama"] if width >= 2 * height else ["landscape"]
