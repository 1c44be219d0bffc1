"""Folders of files that all differ, made from the real photos."""

import itertools
from pathlib import Path

import pillow_heif
from PIL import Image, ImageOps

from benchmarks.places import DATA, WORK

_OF_A_FORMAT = 30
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


def format_files(kind: str) -> Path:
    """Each is another picture: ours would embed the same pixels only once."""
    folder = WORK / f"{kind}-{_OF_A_FORMAT}"
    if folder.exists():
        return folder
    folder.mkdir()
    pillow_heif.register_heif_opener()
    for number, source in enumerate(sorted(distinct_files("camera", 400).iterdir())[:_OF_A_FORMAT]):
        file = folder / f"{number}.{kind}"
        if kind == "png":  # As large as a phone's screenshot.
            ImageOps.contain(Image.open(source), (2000, 2000)).save(file, compress_level=1)
        else:
            Image.open(source).save(file, quality=50, enc_params={"preset": "ultrafast"})
    return folder
