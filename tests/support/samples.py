"""Real photos that scikit-image ships, and ways to save them."""

import os
from functools import cache
from pathlib import Path

import skimage.data
from PIL import Image

DATA = Path(os.environ.get("LIKENESS_TEST_DATA", Path(__file__).parents[3] / "shared" / "data"))
DATA = DATA.resolve()  # The catalog has real paths.

CAPTIONS = {
    "astronaut": "an astronaut in an orange suit",
    "chelsea": "a cat",
    "coffee": "a cup of coffee",
    "rocket": "a rocket on its launch pad",
    "coins": "old coins",
    "brick": "a brick wall",
    "motorcycle_left": "a motorcycle",
    "grass": "grass",
}


@cache
def _loaded(name):
    (file,) = [
        file
        for file in Path(skimage.data.data_dir).glob(f"{name}.*")
        if file.suffix in (".png", ".jpg")
    ]
    return Image.open(file).convert("RGB")


def photo(name):
    return _loaded(name).copy()


def save(picture, path, **options):
    """Save a picture, or a sample given by name."""
    path.parent.mkdir(parents=True, exist_ok=True)
    (photo(picture) if isinstance(picture, str) else picture).save(path, **options)
    return path
