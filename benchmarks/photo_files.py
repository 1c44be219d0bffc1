"""Folders of files that all differ, made from the real photos."""

import itertools
import re
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from benchmarks.places import DATA, WORK

_SCREENSHOTS = 30
_IPHONE_FILES = (
    "formats/photoprism/iphone_7.heic",
    "formats/photoprism/iphone_15_pro.heic",
    "formats/pillow_heif/heif_other/arrow.heic",
    "videos/digicam_corpus/IMG_3589.HEIC",
)
_LIST_OF_TILES = re.compile(rb"dimg..\0\x30(.{96})", re.DOTALL)  # A grid's id, and 48 tiles' ids.
SOURCES = {"camera": "camera/*/*", "web": "everyday/*"}


def distinct_files(kind: str, count: int) -> Path:
    """Real photos, each trimmed by a different few pixels, with its own JPEG tables and tags."""
    folder = WORK / f"{kind}-{count}"
    folder.mkdir(parents=True, exist_ok=True)
    sources = sorted(DATA.glob(SOURCES[kind]))
    for number, source in zip(range(count), itertools.cycle(sources)):
        if not (file := folder / f"{number:05}.jpg").exists():
            image, trim = Image.open(source), 1 + number // len(sources)
            kept = {key: image.info[key] for key in ("exif", "icc_profile") if key in image.info}
            trimmed = image.crop((trim, 1, image.width, image.height))
            trimmed.save(file, qtables=image.quantization, **kept)
    return folder


def iphone_files(count: int) -> Path:
    """Real iPhone files, each with its tiles in another order. So the pictures all differ, and
    the compressed data, tags and gain maps are still the phone's own."""
    folder = WORK / f"iphone-{count}"
    folder.mkdir(parents=True, exist_ok=True)
    for number, name in zip(range(count), itertools.cycle(_IPHONE_FILES)):
        if not (file := folder / f"{number:05}.heic").exists():
            data = bytearray((DATA / name).read_bytes())
            for match in _LIST_OF_TILES.finditer(bytes(data)):
                tiles = np.random.default_rng(number).permutation(np.frombuffer(match[1], ">u2"))
                data[match.start(1) : match.end(1)] = tiles.tobytes()
            file.write_bytes(data)
    return folder


def screenshot_files() -> Path:
    """PNGs as large as a phone's screenshot."""
    folder = WORK / f"png-{_SCREENSHOTS}"
    if folder.exists():
        return folder
    folder.mkdir()
    for number, source in enumerate(sorted(distinct_files("camera", 400).iterdir())[:_SCREENSHOTS]):
        image = ImageOps.contain(Image.open(source), (2000, 2000))
        image.save(folder / f"{number}.png", compress_level=1)
    return folder


def files_of_kind(kind: str, count: int) -> Path:
    if kind in SOURCES:
        return distinct_files(kind, count)
    return iphone_files(count) if kind == "heic" else screenshot_files()
