"""Words and facts as the terms of a full-text index.

A fact's term starts with a sign that no word has, so one index serves both and intersects them.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Literal

from indexer.media.embedded_facts import Facts

Value = str | int | float | bool | None
Shape = Literal["landscape", "portrait", "square", "panorama"]

_LONGEST_WORD = 64
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"  # Thai, Lao, kana and Han.
_WORD = re.compile(rf"[{_UNSPACED}]|\d+|[^\W\d_{_UNSPACED}]+")
_PLAIN = str.maketrans("øłđħı", "oldhi", "".join(map(chr, range(0x300, 0x370))))
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]{1,30})?([eE][-+]?[0-9]{1,2})?")
_SAME_FORMAT = {"jpg": "jpeg", "heic": "heif", "tif": "tiff", "jp2": "jpeg2000", "jpegxl": "jxl"}
_SAME_PLACE = {
    "usa": "unitedstates",
    "us": "unitedstates",
    "unitedstatesofamerica": "unitedstates",
    "uk": "unitedkingdom",
    "greatbritain": "unitedkingdom",
    "czechia": "czechrepublic",
    "turkiye": "turkey",
    "uae": "unitedarabemirates",
}


def words_in(text: str) -> list[str]:
    """Without case or accents. `IMG_0042` and `Lisbon2019` are two words each."""
    if not text.isascii():
        bare = unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN)
        text = unicodedata.normalize("NFC", bare)
    return [word[:_LONGEST_WORD] for word in _WORD.findall(text.lower())]


def fact_terms(facts: Facts, place: Sequence[str]) -> Iterator[str]:
    if facts.format:
        yield format_term(facts.format)
    if facts.camera:
        yield camera_term(facts.camera)
        yield from camera_word_terms(facts.camera)
    yield from map(shape_term, _shapes(facts.width, facts.height))
    yield from map(place_term, place)


@lru_cache(256)
def format_term(name: str) -> str:
    return _fact("f", name, _SAME_FORMAT)


@lru_cache(4096)
def place_term(name: str) -> str:
    return _fact("p", name, _SAME_PLACE)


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


def _fact(kind: str, name: str, same: Mapping[str, str]) -> str:
    joined = "".join(words_in(name))[: 2 * _LONGEST_WORD]
    return f"§{kind}{same.get(joined, joined)}"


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
