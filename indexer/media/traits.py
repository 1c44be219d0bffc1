"""What a file holds that its picture does not show, and that a look-alike copy could lack."""

import mmap
import re
from enum import StrEnum
from typing import BinaryIO

from PIL import Image

from indexer.media.xmp import Xmp


class Trait(StrEnum):
    FRAMES = "frames"
    """An animation, several pages or a stereo pair."""

    VIDEO = "video"
    GAIN_MAP = "gain map"
    TRANSPARENCY = "transparency"
    DEEP_COLOUR = "deep colour"
    RATING = "rating"
    PALETTE = "palette"
    """At most 256 colours: the one trait that is a lack."""


_VIDEO_BRAND = re.compile(rb"mp4[12]|iso[m2-9]|qt  |avc1|MSNV|3gp\d")
_PREVIEW_OR_UNDEFINED = ("Baseline MP Primary Image", "Large Thumbnail", "Undefined")


def traits_of(image: Image.Image, xmp: Xmp, file: BinaryIO) -> tuple[str, ...]:
    """Call before loading, which forgets how many bits a file has."""
    entries = getattr(image, "mpinfo", {}).get(0xB002, [])
    views = [
        entry
        for entry in entries
        if not entry["Attribute"]["MPType"].startswith(_PREVIEW_OR_UNDEFINED)
    ]
    frames = len(views) if image.format == "MPO" else getattr(image, "n_frames", 1)
    layouts = f"{image.mode} {[tile.args for tile in getattr(image, 'tile', [])]}"
    present = {
        Trait.FRAMES: frames > 1,
        Trait.VIDEO: image.format in ("JPEG", "MPO", "HEIF") and _holds_video(file),
        Trait.GAIN_MAP: "GainMap" in xmp.get("Directory/Semantic", []),
        Trait.DEEP_COLOUR: image.info.get("bit_depth", 8) > 8
        or image.mode.startswith(("I", "F"))
        or (image.format in ("PNG", "TIFF") and ";16" in layouts),
        Trait.RATING: xmp.get("Rating", ["0"]) != ["0"],
        Trait.PALETTE: image.mode in ("P", "1"),
    }
    return tuple(trait.value for trait, there in present.items() if there)


def loaded_traits_of(image: Image.Image) -> tuple[str, ...]:
    """Screenshots have an alpha channel with nothing in it, so look."""
    if image.has_transparency_data and image.convert("RGBA").getchannel("A").getextrema()[0] != 255:
        return (Trait.TRANSPARENCY.value,)
    return ()


def _holds_video(file: BinaryIO) -> bool:
    """Phones mark motion photos in several ways, but all append a whole MP4."""
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        place = 16
        while (place := data.find(b"ftyp", place + 1)) > 0:
            if _VIDEO_BRAND.match(data[place + 4 : place + 8]):
                return True
    return False
