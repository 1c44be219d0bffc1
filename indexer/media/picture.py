"""A decoded picture, which is turned and colour-corrected only after it has been made small."""

from dataclasses import dataclass
from typing import TypeVar

from PIL import Image

from indexer.media.colour import to_srgb
from indexer.media.hdr import ToneMap
from indexer.media.xmp import Xmp

T = TypeVar("T")

_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class Picture:
    stored: Image.Image
    """The pixels as the file lays them out, perhaps at a fraction of their size."""

    stored_size: tuple[int, int]
    orientation: int
    """EXIF's number for the turn that makes `stored` upright."""

    profile: bytes | None
    format: str
    exif: Image.Exif
    xmp: Xmp
    words: tuple[str, ...]
    traits: tuple[str, ...]
    tone_map: ToneMap | None = None
    """For an HDR picture, in place of the profile."""

    @property
    def size(self) -> tuple[int, int]:
        """Width and height when upright, at full size."""
        return self._turned(self.stored_size)

    def resized(
        self,
        size: tuple[int, int],
        resample: Image.Resampling = Image.Resampling.BILINEAR,
        box: tuple[float, float, float, float] = (0, 0, 1, 1),
    ) -> Image.Image:
        """The upright sRGB picture at exactly this size. `box` is a centred part, in fractions."""
        (left, top), (right, bottom) = self._turned(box[:2]), self._turned(box[2:])
        width, height = self.stored.size
        part = (left * width, top * height, right * width, bottom * height)
        # With this gap, the quick first step moves no value by more than about one level.
        image = self.stored.resize(self._turned(size), resample, part, reducing_gap=3)
        if self.orientation in _UPRIGHT:
            image = image.transpose(_UPRIGHT[self.orientation])
        return self.tone_map.apply(image) if self.tone_map else to_srgb(image, self.profile)

    def within(self, side: int) -> Image.Image:
        """The upright sRGB picture in its own shape, shrunk to fit a square."""
        width, height = self.size
        scale = min(1, side / max(width, height))
        return self.resized((max(1, round(width * scale)), max(1, round(height * scale))))

    def _turned(self, size: tuple[T, T]) -> tuple[T, T]:
        return (size[1], size[0]) if self.orientation in (5, 6, 7, 8) else size
