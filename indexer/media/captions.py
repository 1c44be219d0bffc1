"""What the owner wrote into a file: captions, keywords and people's names."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from PIL import ExifTags, Image, IptcImagePlugin
from PIL.ExifTags import Base

from indexer.media.exif import directory, text_of
from indexer.media.xmp import Xmp

_WINDOWS_TAGS = (Base.XPTitle, Base.XPComment, Base.XPKeywords, Base.XPSubject)
_IPTC_TAGS = ((2, 5), (2, 25), (2, 105), (2, 120))  # Title, keywords, headline, caption.
_XMP_NAMES = (
    "title",
    "description",
    "subject",
    "Headline",
    "hierarchicalSubject",
    "TagsList",
    "PersonInImage",
    "PersonDisplayName",
    "RegionList/Name",
)
_LONGEST = 2000


def words_of(image: Image.Image, exif: Image.Exif, xmp: Xmp) -> tuple[str, ...]:
    return tidy([*_from_exif(exif), *_from_iptc(image), *words_in(xmp)])


def tidy(phrases: Iterable[str]) -> tuple[str, ...]:
    """Each once, on one line, and fit to store."""
    phrases = (it.encode(errors="replace").decode().replace("\0", "") for it in phrases)
    return tuple(sorted({" ".join(phrase.split())[:_LONGEST] for phrase in phrases} - {""}))


def words_in(xmp: Xmp) -> list[str]:
    return [phrase for name in _XMP_NAMES for phrase in xmp.get(name, [])]


def _from_exif(exif: Image.Exif) -> Iterator[str]:
    with suppress(Exception):  # Tags are parsed when they are first read.
        # Pillow reads these bytes as Latin-1, but what people's tools write is UTF-8.
        yield text_of(text_of(exif.get(Base.ImageDescription)).encode("latin-1", "replace"))
        for tag in _WINDOWS_TAGS:
            yield text_of(bytes(exif.get(tag, b"")).decode("utf-16-le", "replace"))
        comment = directory(exif, ExifTags.IFD.Exif).get(Base.UserComment, b"")
        if comment[:5] == b"ASCII":
            yield text_of(comment[8:])


def _from_iptc(image: Image.Image) -> Iterator[str]:
    with suppress(Exception):
        found = IptcImagePlugin.getiptcinfo(image) or {}  # type: ignore[arg-type]
        for values in (found.get(tag, []) for tag in _IPTC_TAGS):
            yield from map(text_of, values if isinstance(values, list) else [values])
