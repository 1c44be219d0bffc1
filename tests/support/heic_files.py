"""HEIC files in tiles, as phones write them."""

from pathlib import Path

import pillow_heif
from PIL import Image


def save_tiled(image: Image.Image, file: Path, tile_size=512, quality=60, **options) -> Path:
    pillow_heif.register_heif_opener()
    quick = {"preset": "ultrafast"}
    image.save(file, "HEIF", tile_size=tile_size, quality=quality, enc_params=quick, **options)
    return file
