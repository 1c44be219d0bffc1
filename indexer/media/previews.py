"""A photo at a screen's size, in a form that every browser shows."""

from PIL import Image

from indexer.media.decoding import decode
from indexer.media.preparation import untagged_jpeg

PREVIEW_SIDE = 2048
FULL_SIDE = 12_000
_QUALITY = 88


def preview_of(path: str, side: int = PREVIEW_SIDE) -> bytes:
    """An upright sRGB JPEG with no tags, and at most `side` pixels a side."""
    # The short side of a 3:2 preview, so that a phone's JPEG is decoded at half its size.
    picture = decode(path, least_side=side * 2 // 3)
    width, height = picture.size
    # A squarer picture may have come out smaller than a preview, and enlarging adds nothing.
    scale = min(side, max(picture.stored.size), max(width, height)) / max(width, height)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return untagged_jpeg(picture.resized(size, Image.Resampling.BICUBIC), _QUALITY)
