"""What the owner wrote into a file: captions, keywords and people's names."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from PIL import ExifTags, Image, IptcImagePlugin
from PIL.ExifTags import Base

from indexer.media.exif import decoded, directory, text_of
from indexer.media.xmp import Xmp

_WINDOWS_TAGS = (Base.XPTitle, Base.XPComment, Base.XPKeywords, Base.XPSubject)
_IPTC_TAGS = ((2, 5), (2, 25), (2, 105), (2, 120))  # Title, keywords, headline, caption.
_IPTC_CHARACTER_SET = (1, 90)
# The ISO 2022 escapes by which IPTC names an older character set.
_IPTC_CODECS = {b"B": "iso8859-2", b"F": "iso8859-7", b"L": "iso8859-5", b"H": "iso8859-8"}
_XMP_PEOPLE = ("PersonInImage", "PersonDisplayName", "RegionList/Name")
_XMP_NAMES = (
    "title",
    "description",
    "subject",
    "Headline",
    "hierarchicalSubject",
    "TagsList",
    *_XMP_PEOPLE,
)
_LONGEST = 2000
# What cameras and programs write where the owner wrote nothing. Editors copy it to other fields.
_BOILERPLATE = re.compile(
    r"(?:(?:olympus|minolta|konica minolta|konica|sanyo|samsung|kodak|pentax|casio|exif|benq|ge|"
    r"vivitar|praktica|medion|traveler|agfaphoto|polaroid|rollei|ricoh|hp|jvc|toshiba|epson) )?"
    r"digital (?:still ?)?(?:camera|image)(?: pictures?)?"
    r"|(?-i:[A-Z]+ DIGITAL (?:STILL )?CAMERA|PENTAX Image|AppleMark)|maker:\w,date:.*"
    r"|(?:vluu|kenox|digimax) .*/ ?samsung .*|optimized by jpegmini.*"
    r"|sony dsc|samsung (?:csc|camera pictures|techwin.*)|<[^<>]*(?:samsung|digimax|kenox)[^<>]*>"
    r"|exif_?jpeg\w*|dcim[\\/]\d{3}\w+(?:[\\/][\w.]+)?|\d{3}(?:gopro|media)|lead technologies inc.*"
    r"|created with (?:the )?gimp|creator: gd-jpeg.*|processed with vsco.*|my beautiful picture"
    r"|acd systems digital imaging|default|binary comment|user comments?|image ?description"
    r"|(?-i:dav|cof|sdr|mde|rhdr|btf|btm|bty|oznor|ozedf|edf|rbt|rpt|ptr|fbt)"  # Huawei's modes.
    r"|charset=\w+|oplus_\d+|(?:[\w-]+ ?[:=][^;:=]*; ?){4,}.*|[\W_]*",
    re.IGNORECASE,
)


def words_of(image: Image.Image, exif: Image.Exif, xmp: Xmp) -> tuple[str, ...]:
    phrases = [*_from_exif(exif), *_from_iptc(image), *captions_in(xmp)]
    with suppress(Exception):  # Some cameras write their own name as the description.
        make, model = (text_of(exif.get(tag)).casefold() for tag in (Base.Make, Base.Model))
        own_names = {model, f"{make} {model}", f"{make} digital camera"}
        phrases = [phrase for phrase in phrases if phrase.casefold() not in own_names]
    return tidy(phrases)


def tidy(phrases: Iterable[str]) -> tuple[str, ...]:
    """Each once, on one line, fit to store, and only those that a person wrote."""
    storable = (phrase.encode(errors="replace").decode().replace("\0", "") for phrase in phrases)
    lines = {" ".join(phrase.split())[:_LONGEST] for phrase in storable}
    return tuple(sorted(line for line in lines if not _is_boilerplate(line)))


def captions_in(xmp: Xmp) -> list[str]:
    return [phrase for name in _XMP_NAMES for phrase in xmp.get(name, [])]


def people_in(xmp: Xmp) -> tuple[str, ...]:
    return tidy(person for name in _XMP_PEOPLE for person in xmp.get(name, []))


def _is_boilerplate(line: str) -> bool:
    is_emoji = not line.isascii() and not any(map(str.isalnum, line))
    return not is_emoji and _BOILERPLATE.fullmatch(line[:300]) is not None


def _from_exif(exif: Image.Exif) -> Iterator[str]:
    # Tags are parsed when they are first read, and each may be broken.
    with suppress(Exception):
        yield text_of(exif.get(Base.ImageDescription))
    for tag in _WINDOWS_TAGS:
        with suppress(Exception):
            yield bytes(exif.get(tag, b"")).decode("utf-16-le", "replace").partition("\0")[0]
    with suppress(Exception):
        comment = directory(exif, ExifTags.IFD.Exif).get(Base.UserComment, b"")
        yield _user_comment(comment, big_endian=exif.endian == ">")


def _user_comment(comment: bytes | str, big_endian: bool) -> str:
    """Its first eight bytes name its encoding."""
    data = comment.encode("latin-1", "replace") if isinstance(comment, str) else comment
    encoding, body = data[:8].rstrip(b"\0 ").upper(), data[8:]
    if encoding == b"UNICODE":
        text = _utf16(body, big_endian)
    elif encoding == b"JIS":
        text = body.decode("iso2022_jp" if body.isascii() else "shift_jis", "replace")
    else:
        text = text_of(body if encoding in (b"ASCII", b"") else data)
    text = text.partition("\0")[0].strip()
    # Cameras leave binary data here.
    is_text = "".join(text.split()).replace("\u200d", "").isprintable() and "\ufffd" not in text
    return text if is_text and (encoding in (b"UNICODE", b"JIS", b"ASCII") or text[3:]) else ""


def _utf16(data: bytes, big_endian: bool) -> str:
    """The byte order should be the file's, but Windows and tools that rewrite EXIF ignore that."""
    if data[:2] in (b"\xff\xfe", b"\xfe\xff"):
        return data.decode("utf-16", "replace")
    codecs = ("utf-16-be", "utf-16-le") if big_endian else ("utf-16-le", "utf-16-be")
    data = data[: len(data) // 2 * 2]
    return max((data.decode(codec, "replace") for codec in codecs), key=_plausibility)


def _plausibility(text: str) -> int:
    """Read in the wrong byte order, text turns into rare ideographs and unassigned characters."""
    in_an_alphabet = sum(character < "\u0e80" for character in text)
    in_everyday_use = max(
        len(text.encode(codec, "ignore").decode(codec))
        for codec in ("gb2312", "shift_jis", "euc_kr")
    )
    return in_an_alphabet + in_everyday_use


def _from_iptc(image: Image.Image) -> Iterator[str]:
    with suppress(Exception):
        found = IptcImagePlugin.getiptcinfo(image) or {}  # type: ignore[arg-type]
        declared = found.get(_IPTC_CHARACTER_SET)
        codec = _IPTC_CODECS.get(declared[-1:]) if isinstance(declared, bytes) else None
        for values in (found.get(tag) or [] for tag in _IPTC_TAGS):
            for value in values if isinstance(values, list) else [values]:
                yield decoded(value or b"", codec or "cp1252")
