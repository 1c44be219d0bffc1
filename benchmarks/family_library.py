"""The `captioned` and `objects` photos, given made-up trips, cameras, people and folders.

Facts are dealt out at random, so they say nothing of what a photo shows. Many sound like words of
the captions: Nice, Reading, Split, Essen, Rose and Mark Hill.
"""

import csv
import random
import re
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

from PIL import ExifTags, Image

from benchmarks.places import DATA, WORK
from tests.support.running import answer
from tests.support.tagged_photos import xmp_of

TRIPS = {
    "2012-08-10": (41.15, -8.61),  # Porto
    "2013-02-10": (48.14, 11.58),  # Munich
    "2014-01-10": (-33.87, 151.21),  # Sydney
    "2014-06-10": (43.51, 16.44),  # Split
    "2015-09-10": (38.42, 27.14),  # Izmir
    "2016-07-10": (43.70, 7.27),  # Nice
    "2017-03-10": (51.378, -2.359),  # Bath
    "2017-10-10": (35.69, 139.69),  # Tokyo
    "2018-04-10": (48.85, 2.35),  # Paris
    "2018-10-10": (41.01, 28.95),  # Istanbul
    "2019-05-10": (38.71, -9.14),  # Lisbon
    "2019-08-10": (41.15, -8.61),  # Porto
    "2020-01-10": (51.455, -0.971),  # Reading
    "2020-12-25": (51.51, -0.13),  # London
    "2021-05-10": (40.71, -74.01),  # New York
    "2021-11-10": (51.456, 7.012),  # Essen
}
CAMERAS = [("Apple", "iPhone 13"), ("Canon", "EOS 5D"), ("NIKON", "D90")]
PEOPLE = ["Anna Smith", "Mark Hill", "Rose Green", "Tom Baker", "Lucia Mann"]
FOLDERS = [
    "Emma 5th birthday",
    "Wedding",
    "Summer party",
    "Urlaub im Garten",
    "New house",
    *"abcde",
]

SETS = (DATA / "captioned/photos", DATA / "objects/photos")
# What captions call a thing, where that is more than its name and a plural.
_CALLED = {
    "bike": "bikes?|bicycles?|cyclists?|bikers?",
    "child": "child|children|kids?|boys?|girls?|toddlers?",
    "climb": "climb\\w*",
    "grass": "grass|grassy|lawn",
    "man": "man|men|guys?",
    "people": "people|person|man|men|wom[ae]n|child|children|boys?|girls?|kids?|\\w+ers?",
    "rock": "rocks?|rocky",
    "skateboard": "skateboard\\w*",
    "snow": "snow\\w*",
    "surf": "surf\\w*",
    "water": "water|ocean|lake|river|pool|sea|waves?|stream|pond",
    "woman": "wom[ae]n|lady",
}
_LABELLED = {"bike": "bicycle", "ball": "sports ball", "surf": "surfboard", "people": "person"}


def family_library() -> Path:
    """Built once, and kept. Indexing it again brings it up to date."""
    folder, dealer = WORK / "family-photos", random.Random(0)
    for source in (file for directory in SETS for file in sorted(directory.iterdir())):
        day, position = dealer.choice(list(TRIPS.items()))
        exif = Image.Exif()
        exif[ExifTags.Base.Make], exif[ExifTags.Base.Model] = dealer.choice(CAMERAS)
        people = [name for name in PEOPLE if dealer.random() < 0.12]
        # The name is the source's own, which is a number.
        if not (file := folder / dealer.choice(FOLDERS) / source.name).exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            xmp = xmp_of(day, position, people)
            Image.open(source).convert("RGB").save(file, quality=97, exif=exif, xmp=xmp)
    answer(WORK / "family", "index", folder)
    return WORK / "family"


@cache
def showing(thing: str, captions: int = 1) -> frozenset[str]:
    """The files whose labels name it, or so many of whose five English captions do."""
    pattern = re.compile(rf"\b({_CALLED.get(thing, thing + 's?')})\b", re.IGNORECASE)
    said = Counter(
        file for file, text in _rows("captioned/captions.en.csv") if pattern.search(text)
    )
    labelled = defaultdict(set)
    for file, label in _rows("objects/labels.csv"):
        labelled[label].add(file)
    named = {file for file, count in said.items() if count >= captions}
    return frozenset(named | labelled[_LABELLED.get(thing, thing)])


@cache
def _rows(name: str) -> list[tuple[str, str]]:
    with (DATA / name).open(encoding="utf-8") as table:
        return [(row["file"], row["caption"]) for row in csv.DictReader(table)]
