"""Which files are photos or videos. A name decides whether a file is tried, and its bytes how."""

import os
import re
from typing import NamedTuple

RAW = "RAW"

# Pillow's names. Its other plugins stay off: some of them run outside programs.
MEDIA_TYPES = {
    "JPEG": "image/jpeg",
    "PNG": "image/png",
    "GIF": "image/gif",
    "WEBP": "image/webp",
    "BMP": "image/bmp",
    "TIFF": "image/tiff",
    "JPEG2000": "image/jp2",
    "AVIF": "image/avif",
    "HEIF": "image/heic",
    "JXL": "image/jxl",
}


class VideoFormat(NamedTuple):
    media_type: str
    demuxer: str
    """FFmpeg's name. No other demuxer is ever used: some of them open playlists."""
    signature: bytes


# The first that fits is meant.
VIDEO_FORMATS = {
    "MOV": VideoFormat(
        "video/quicktime", "mov", rb"....ftypqt  |\0...(moov|mdat|wide|free|skip|pnot)"
    ),
    "3GP": VideoFormat("video/3gpp", "mov", rb"....ftyp3g"),
    "MP4": VideoFormat(
        "video/mp4", "mov", rb"....ftyp(?!he[iv]|m[is]f|avi[fs]|crx |jp|jxl|M4[ABP])"
    ),
    "AVI": VideoFormat("video/x-msvideo", "avi", rb"RIFF....AVI "),
    "WEBM": VideoFormat("video/webm", "matroska", rb"\x1a\x45\xdf\xa3.{,40}webm"),
    "MKV": VideoFormat("video/x-matroska", "matroska", rb"\x1a\x45\xdf\xa3"),
    "MPG": VideoFormat("video/mpeg", "mpeg", rb"\0\0\x01\xba"),
    "MTS": VideoFormat("video/mp2t", "mpegts", rb"(G.{187}){4}|(....G.{187}){4}"),
}
_VIDEO_SIGNATURES = {
    name: re.compile(format.signature, re.DOTALL) for name, format in VIDEO_FORMATS.items()
}
_VIDEO_EXTENSIONS = frozenset(
    ".mp4 .m4v .mov .qt .3gp .3g2 .avi .mts .m2ts .m2t .mpg .mpeg .mkv .webm".split()
)
RAW_EXTENSIONS = frozenset(
    ".3fr .arw .cr2 .cr3 .crw .dcr .dng .erf .iiq .kdc .mef .mos .mrw .nef .nrw .orf .pef .raf "
    ".raw .rw2 .rwl .sr2 .srf .srw .x3f".split()
)
_EXTENSIONS = (
    RAW_EXTENSIONS
    | _VIDEO_EXTENSIONS
    | frozenset(
        ".jpg .jpeg .jpe .jfif .mpo .png .apng .gif .webp .bmp .tif .tiff .jp2 .j2k .jpf .jpx "
        ".avif .avifs .heic .heif .hif .jxl".split()
    )
)
_UNTOLD = re.compile(r"(\.\d*|\.jpe?g[-_].*)?")
_SIGNATURES = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|\xff\x0a|\0\0\0\x0c(jP  |JXL )"
    rb"|....ftyp(hei[cx]|mif1|avi[fs]|crx )|BM....\0\0\0\0",
    re.DOTALL,
)


def extension_of(name: str) -> str:
    return os.path.splitext(name)[1].lower()


def is_photo_name(name: str) -> bool:
    """A library's photos include its videos."""
    return name[name.rfind(".") :].lower() in _EXTENSIONS  # splitext would slow a rescan.


def is_video_name(name: str) -> bool:
    return extension_of(name) in _VIDEO_EXTENSIONS


def media_type_of(format: str) -> str | None:
    return VIDEO_FORMATS[format].media_type if format in VIDEO_FORMATS else MEDIA_TYPES.get(format)


def video_format_of(path: str) -> str | None:
    """By its first bytes. None for any other file."""
    with open(path, "rb") as file:
        head = file.read(1024)
    if _SIGNATURES.match(head):
        return None
    return next((name for name, pattern in _VIDEO_SIGNATURES.items() if pattern.match(head)), None)


def has_no_extension(name: str) -> bool:
    """A name that says nothing either way, such as `scan` or `Screenshot 10.45.52`."""
    return _UNTOLD.fullmatch(extension_of(name)) is not None


def starts_like_a_photo(path: str) -> bool:
    with open(path, "rb") as file:
        return _SIGNATURES.match(file.read(16)) is not None
