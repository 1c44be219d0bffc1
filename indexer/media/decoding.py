"""Decodes a file of any supported format, at no more than the size that is needed."""

import io
import re
import warnings
from contextlib import suppress
from functools import cache
from typing import BinaryIO

import pillow_heif
from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError

from indexer.errors import UndecodableError
from indexer.media.captions import words_of
from indexer.media.colour import resizable
from indexer.media.exif import directory, read_exif
from indexer.media.formats import MEDIA_TYPES, RAW_EXTENSIONS, extension_of
from indexer.media.hdr import code_points_of, tone_map_for
from indexer.media.heic import reduced_heic
from indexer.media.picture import Picture
from indexer.media.raw import decode_raw
from indexer.media.traits import loaded_traits_of, traits_of
from indexer.media.xmp import Xmp, read_xmp

# Above a 200-megapixel phone photo. Decoding this many takes about 1 GB.
MAX_PIXELS = 300_000_000

_END_OF_JPEG = b"\xff\xd9"
_START_OF_SCAN = b"\xff\xda"
_LAST_PASS = re.compile(rb"\xff\xda\0\x08\x01\x01..\x3f[\0\x10]", re.DOTALL)
_CUT_SHORT = "the file is cut short: the end of the picture is missing"
_RAW_ONLY_TAGS = (ExifTags.Base.DNGVersion, ExifTags.Base.SubIFDs)


def decode(path: str, least_side: int) -> Picture:
    """Decode a file, skipping detail as long as both sides keep `least_side` pixels.

    Raises OSError if the file cannot be read, and UndecodableError if it holds no picture.
    """
    _set_up_pillow()
    with open(path, "rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            return _decode(file, extension_of(path) in RAW_EXTENSIONS, least_side)
        except UndecodableError:
            raise
        except Image.DecompressionBombError:
            limit = MAX_PIXELS // 1_000_000
            raise UndecodableError(f"it is larger than the limit of {limit} megapixels") from None
        except Exception as error:  # Decoders raise anything when a file is damaged.
            if isinstance(error, OSError) and error.errno not in (None, 22):
                raise  # The disk failed, not the picture. 22 is a seek to a nonsense offset.
            raise UndecodableError(f"the picture is damaged ({str(error).strip()})") from None


def whole_heic(path: str, least_side: int) -> Image.Image:
    """By libheif alone, as it is stored."""
    _set_up_pillow()
    with Image.open(path, formats=["HEIF"]) as image:
        image.draft(None, (least_side, least_side))
        return resizable(image.copy())


@cache
def _set_up_pillow() -> None:
    import pillow_jxl  # noqa: F401  Importing registers it.

    pillow_heif.register_heif_opener(depth_images=False, aux_images=False)
    Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2  # Pillow warns at its limit and refuses at twice.


def _decode(file: BinaryIO, named_raw: bool, least_side: int) -> Picture:
    head = file.read(16)
    if not head:
        raise UndecodableError("the file is empty")
    try:
        image = Image.open(file, formats=list(MEDIA_TYPES))
    except UnidentifiedImageError:
        return decode_raw(file, least_side, named_raw)
    # Many RAW files are TIFFs, in which Pillow would find only a small thumbnail.
    if image.format == "TIFF":
        tags = read_exif(image)
        if named_raw or head[8:10] == b"CR" or any(tag in tags for tag in _RAW_ONLY_TAGS):
            try:
                return decode_raw(file, least_side, named_raw)
            except UndecodableError:
                if named_raw:
                    raise
    if image.format in ("JPEG", "MPO") and _unwritten(file):
        raise UndecodableError(_CUT_SHORT)
    try:
        return _load(image, file, least_side)
    except OSError as error:
        if image.format not in ("JPEG", "MPO") or "truncated" not in str(error):
            raise
        return _load_unterminated_jpeg(file, least_side)


def _load(image: ImageFile.ImageFile, file: BinaryIO, least_side: int) -> Picture:
    size = image.size
    traits = traits_of(image, _xmp_of(image), file)
    if image.format == "TIFF":
        read_exif(image)  # A TIFF's tags are in the file, which loading lets go of.
    reduced = reduced_heic(image, file, least_side) if image.format == "HEIF" else None
    if reduced is None:
        image.draft(None, (least_side, least_side))
        image.load()
    exif, xmp = read_exif(image), _xmp_of(image)  # A PNG may keep them after its pixels.
    orientation = _turn_still_needed(image, size, exif)
    stored = reduced or resizable(image)
    return Picture(
        stored=stored,
        stored_size=size,
        orientation=orientation if isinstance(orientation, int) else 1,
        profile=image.info.get("icc_profile"),
        format="JPEG" if image.format == "MPO" else str(image.format),
        exif=exif,
        xmp=xmp,
        words=words_of(image, exif, xmp),
        traits=traits + loaded_traits_of(image),
        tone_map=tone_map_for(stored, *code_points_of(image, file)),
    )


def _xmp_of(image: Image.Image) -> Xmp:
    return read_xmp(image.info.get("xmp") or _unusual_xmp(image))


def _unusual_xmp(image: Image.Image) -> bytes | None:
    """Packets that Pillow overlooks: under a wrong JPEG header, or in hex as ImageMagick writes."""
    for marker, data in getattr(image, "applist", ()):
        if marker == "APP1" and data.startswith((b"XMP", b"http", b"<")) and b"<" in data:
            return bytes(data[data.index(b"<") :])
    with suppress(KeyError, ValueError):
        return bytes.fromhex("".join(image.info["Raw profile type xmp"].split("\n")[3:]))
    return None


def _turn_still_needed(image: Image.Image, size: tuple[int, int], exif: Image.Exif) -> object:
    # These decoders have turned the picture, unless a JPEG XL file only wraps a JPEG.
    if image.format in ("JXL", "TIFF") and not getattr(image, "jpeg", False):
        return 1
    if image.format != "HEIF":
        with suppress(Exception):  # The tag is parsed now, and may be broken.
            return exif.get(ExifTags.Base.Orientation)
        return 1
    # A HEIC's turn belongs in its container, but some tools write it in EXIF alone. The picture
    # then still has the sensor's shape.
    turn = image.info.get("original_orientation")
    tags = directory(exif, ExifTags.IFD.Exif)
    sensor = (tags.get(ExifTags.Base.ExifImageWidth), tags.get(ExifTags.Base.ExifImageHeight))
    return turn if turn in (5, 6, 7, 8) and size == sensor and size[0] > size[1] else 1


def _unwritten(file: BinaryIO) -> bool:
    """Some copiers make a file its full size first. The zeros of a JPEG's rest would decode."""
    file.seek(max(0, file.seek(0, io.SEEK_END) - 256))
    if any(file.read()):
        return False
    file.seek(0)
    data = file.read()
    return data.rfind(_END_OF_JPEG) < data.rfind(_START_OF_SCAN)


def _load_unterminated_jpeg(file: BinaryIO, least_side: int) -> Picture:
    """Some phones leave out the end marker. A file that was cut short decodes to grey instead."""
    file.seek(0)
    data = file.read()
    image = Image.open(io.BytesIO(data + _END_OF_JPEG))
    # A progressive file would only look blurred, so it must have reached its last pass.
    if "progressive" in image.info and not _LAST_PASS.match(data, data.rfind(_START_OF_SCAN)):
        raise UndecodableError(_CUT_SHORT)
    picture = _load(image, file, least_side)
    width, height = picture.stored.size
    last_pixels = picture.stored.crop((width * 3 // 4, height - 1, width, height)).tobytes()
    if set(last_pixels) <= {127, 128}:
        raise UndecodableError(_CUT_SHORT)
    return picture
