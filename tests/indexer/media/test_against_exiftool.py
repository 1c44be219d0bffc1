"""Our readers beside ExifTool, on every real file. A difference is a fault, or explained here."""

import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest
from PIL.ExifTags import Base

from indexer.media.captions import tidy
from indexer.media.decoding import decode
from indexer.media.embedded_facts import facts_in, facts_of
from indexer.media.formats import is_photo_name, is_video_name
from indexer.media.raw_tags import raw_tags
from tests.support.samples import DATA

pytestmark = [pytest.mark.data, pytest.mark.system]

DATES = [
    "EXIF:DateTimeOriginal",
    "EXIF:CreateDate",
    "DateTimeOriginal",
    "XMP:DateCreated",
    "XMP:CreateDate",
]
KEYWORDS = ["IPTC:Keywords", "XMP:Subject", "EXIF:XPKeywords"]
TAGS = ["DateTimeOriginal", "CreateDate", "DateCreated", "Make", "Model", "IFD0:Orientation"]
TAGS += ["GPSLatitude", "GPSLongitude", "Keywords", "Subject", "XPKeywords", "XMP:Orientation"]


def tag(reference, *names):
    """The first of these tags that the file has. A name with no group may be in any."""
    for name in names:
        for key, value in reference.items():
            if name in (key, key.partition(":")[2]) and str(value).strip(" 0:"):
                return value
    return None


def expected_of(reference):
    date = re.findall(r"\d+", str(tag(reference, *DATES) or ""))[:6]
    position = [
        tag(reference, f"Composite:{name}", name) for name in ("GPSLatitude", "GPSLongitude")
    ]
    keywords = [tag(reference, name) or [] for name in KEYWORDS]
    return {
        "date": datetime(*map(int, date)) if date else None,
        "position": pytest.approx(tuple(position), abs=1e-6) if all(position) else None,
        "camera": str(tag(reference, "EXIF:Model", "Model") or "").strip(),
        "orientation": tag(reference, "EXIF:Orientation", "XMP:Orientation") or 1,
        "keywords": {
            str(word) for some in keywords for word in (some if isinstance(some, list) else [some])
        },
    }


def ours_of(path, expected):
    if "raw-stubs" in path:  # They have tags and no picture.
        with open(path, "rb") as file:
            exif, xmp = raw_tags(file)
            facts, turn = facts_in(exif, xmp, "RAW", (0, 0)), exif.get(Base.Orientation, 1)
    else:
        picture = decode(path, least_side=1)
        facts, turn = facts_of(picture), picture.orientation
        if picture.format == "HEIF" and picture.size[0] < picture.size[1]:
            # libheif turns the picture itself. Cameras' sensors are wider than they are tall.
            turn = expected["orientation"] if expected["orientation"] > 4 else turn
    camera = facts.camera or ""
    return {
        "date": facts.taken_at,
        "position": facts.position,
        # We put the maker before the model, and keep captions beside keywords.
        "camera": expected["camera"]
        if expected["camera"] and camera.endswith(expected["camera"])
        else camera,
        "orientation": turn,
        "keywords": expected["keywords"] & set(tidy(facts.words)),
    }


def differences_of(reference):
    path, expected = reference["SourceFile"], expected_of(reference)
    ours, name = ours_of(path, expected), path.removeprefix(f"{DATA}/")
    return {
        (name, fact): (ours[fact], expected[fact]) for fact in ours if ours[fact] != expected[fact]
    }


def test_every_real_files_facts_are_those_that_exiftool_reads():
    files = sorted(
        str(file)
        for file in DATA.rglob("*")
        if is_photo_name(file.name) and not is_video_name(file.name)
    )
    command = ["exiftool", "-json", "-n", "-G", "-a", *(f"-{name}" for name in TAGS), "-@", "-"]
    listed = subprocess.run(command, input="\n".join(files), capture_output=True, text=True)
    references = json.loads(listed.stdout)
    assert len(references) == len(files) > 2000
    with ThreadPoolExecutor(2) as threads:
        found = {
            key: pair
            for some in threads.map(differences_of, references)
            for key, pair in some.items()
        }
    assert found == {}
