"""Which files are photos. The name decides whether a file is tried; its bytes decide how."""

import os
import re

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

RAW_EXTENSIONS = frozenset(
    ".3fr .arw .cr2 .cr3 .crw .dcr .dng .erf .iiq .kdc .mef .mos .mrw .nef .nrw .orf .pef .raf "
    ".raw .rw2 .rwl .sr2 .srf .srw .x3f".split()
)
_EXTENSIONS = RAW_EXTENSIONS | frozenset(
    ".jpg .jpeg .jpe .jfif .mpo .png .apng .gif .webp .bmp .tif .tiff .jp2 .j2k .jpf .jpx "
    ".avif .avifs .heic .heif .hif .jxl".split()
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
    return name[name.rfind(".") :].lower() in _EXTENSIONS  # splitext would slow a rescan.


def has_no_extension(name: str) -> bool:
    """A name that says nothing either way, such as `scan` or `Screenshot 10.45.52`."""
    return _UNTOLD.fullmatch(extension_of(name)) is not None


def starts_like_a_photo(path: str) -> bool:
    with open(path, "rb") as file:
        return _SIGNATURES.match(file.read(16)) is not None
