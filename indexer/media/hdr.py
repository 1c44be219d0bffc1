"""Tone mapping: a picture in PQ or HLG (ITU-R BT.2100) as it should look on an sRGB screen."""

import re
from dataclasses import dataclass
from functools import cache
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

# The numbers of ITU-T H.273, which HEIF, AVIF, PNG, ICC profiles and video all use.
PQ, HLG = 16, 18
_TO_SRGB_PRIMARIES = {
    9: [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]],
    12: [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]],  # Display P3.
}
_WHITE_NITS = 203  # Of paper and clouds, by ITU-R BT.2408. Only highlights are brighter.
_HLG_PEAK_NITS = 1000
_KNEE = 0.5  # Darker tones than this share of white are left exactly as they are.
_CODE_POINTS = re.compile(
    rb"(?:colrnclx\0(.)\0(.)|\0\0\0\x04cICP(.)(.)|cicp\0{4}(.)(.))", re.DOTALL
)
_HEAD_BYTES = 2**16

Light = NDArray[np.float32]


@dataclass(frozen=True)
class ToneMap:
    primaries: int
    transfer: int
    peak: float
    """The picture's brightest light, as a multiple of white. It becomes sRGB's white."""

    def apply(self, image: Image.Image) -> Image.Image:
        light = _light(image, self.primaries, self.transfer)
        if self.peak > 1:
            brightest = np.maximum(light.max(axis=-1, keepdims=True), _KNEE)
            excess, top = (brightest - _KNEE) / (1 - _KNEE), (self.peak - _KNEE) / (1 - _KNEE)
            rolled = excess * (1 + excess / top**2) / (1 + excess)  # Extended Reinhard.
            light *= (_KNEE + (1 - _KNEE) * rolled) / brightest  # All channels, to keep the hue.
        return Image.fromarray(_srgb_levels()[(light.clip(0, 1) * 4095 + 0.5).astype(np.intp)])


def tone_map_for(image: Image.Image, primaries: int, transfer: int) -> ToneMap | None:
    """None for a picture that is not HDR."""
    if transfer not in (PQ, HLG):
        return None
    sample = image.resize((64, 64), Image.Resampling.NEAREST)
    peak = np.percentile(_light(sample, primaries, transfer).max(axis=-1), 99.5)
    return ToneMap(primaries, transfer, float(peak))


def code_points_of(image: Image.Image, file: BinaryIO) -> tuple[int, int]:
    """The colour primaries and transfer function that a picture declares; 0 for unknown."""
    if nclx := image.info.get("nclx_profile"):
        return int(nclx["color_primaries"]), int(nclx["transfer_characteristics"])
    declared = b""
    if image.format in ("AVIF", "PNG"):  # Pillow passes on neither's declaration.
        file.seek(0)
        declared = re.split(b"IDAT|mdat", file.read(_HEAD_BYTES), maxsplit=1)[0]
    # An AVIF with a gain map declares its ordinary picture first.
    if match := _CODE_POINTS.search(declared + (image.info.get("icc_profile") or b"")):
        primaries, transfer = (ord(group) for group in match.groups() if group)
        return primaries, transfer
    return 0, 0


def _light(image: Image.Image, primaries: int, transfer: int) -> Light:
    """Linear light in sRGB's primaries, where white is 1."""
    light = _decoding_table(transfer)[np.asarray(image.convert("RGB"))]
    if transfer == HLG:  # HLG holds the scene's light, and a display adds a gamma of 1.2.
        luminance = light @ np.array([0.2627, 0.678, 0.0593], np.float32)
        light *= (_HLG_PEAK_NITS / _WHITE_NITS * luminance**0.2)[..., None]
    if primaries in _TO_SRGB_PRIMARIES:
        light = light @ np.array(_TO_SRGB_PRIMARIES[primaries], np.float32).T
    return np.asarray(light.clip(min=0), np.float32)


@cache
def _decoding_table(transfer: int) -> Light:
    signal = np.linspace(0, 1, 256)
    if transfer == PQ:
        root = signal ** (1 / 78.84375)
        ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
        light = ratio ** (1 / 0.1593017578125) * 10_000 / _WHITE_NITS
    else:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = np.where(signal <= 0.5, signal**2 / 3, upper)
    return np.asarray(light, np.float32)


@cache
def _srgb_levels() -> NDArray[np.uint8]:
    light = np.linspace(0, 1, 4096)
    signal = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.asarray((signal * 255).round(), np.uint8)
