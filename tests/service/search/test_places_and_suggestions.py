import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import Base

from indexer.library import Library
from service.search.requests import TextSearch
from service.search.searches import search_by_text
from service.settings import Settings
from tests.support.running import index, use_encoder
from tests.support.samples import save
from tests.support.synthetic_photos import PLAIN, add_photos

POSITIONS = {
    "ours/munich": (48.137, 11.575),
    "ours/arezzo": (43.463, 11.878),
    "ours/yosemite": (37.745, -119.59),
    "ours/santa-fe": (35.687, -105.938),
    "ours/new-york": (40.7128, -74.006),
    "theirs/york": (53.96, -1.083),
    "theirs/lisbon": (38.72, -9.14),
}


@pytest.fixture(scope="module")
def search(tmp_path_factory, tiny, database):
    root = tmp_path_factory.mktemp("travels")
    for number, (name, (latitude, longitude)) in enumerate(POSITIONS.items()):
        exif = Image.Exif()
        exif[Base.Model] = "NIKON D90" if "ours" in name else "Canon EOS 6D"
        save(Image.new("L", (9, 9), 30 * number), root / f"photos/{name}.jpg", exif=exif)
        about = {"geoData": {"latitude": latitude, "longitude": longitude}}
        (root / f"photos/{name}.jpg.json").write_text(json.dumps(about))
    with Library(root / "library", Settings().cache, database_url=database()) as library:
        use_encoder(library, tiny / "clip")
        index(library, root / "photos")
        yield lambda within="", **filters: search_by_text(
            library, TextSearch(folder=str(root / "photos" / within), **filters)
        )


@pytest.mark.parametrize(
    ("typed", "within", "found"),
    [
        ("München", "", ["munich"]),
        ("München Deutschland", "", ["munich"]),
        ("Lisboa, Portugal", "", ["lisbon"]),
        ("Arezzo Italy", "", ["arezzo"]),
        ("Arezzo Germany", "", []),
        ("Yosemite", "", ["yosemite"]),
        ("Yosem", "", []),
        ("New York United States", "", ["new-york"]),
        ("York", "", ["york"]),
        ("York", "ours", ["new-york"]),
        ("Mexico", "", []),
        ("New Mexico", "", ["santa-fe"]),
    ],
)
def test_a_place_may_be_a_local_name_several_names_or_words_of_one(search, typed, within, found):
    assert [Path(photo.path).stem for photo in search(within, place=typed).results] == found


@pytest.mark.parametrize(
    ("filters", "nearest"),
    [({"place": "Lisbn"}, "Lisbon"), ({"camera": "Cannon"}, "Canon EOS 6D")],
)
def test_the_nearest_name_is_suggested_from_the_scope_alone(search, filters, nearest):
    assert f"Did you mean {nearest!r}" in search(**filters).warnings[0]
    assert nearest not in search("ours", **filters).warnings[0]


def test_filters_that_only_fail_together_get_no_suggestion(search):
    answer = search(place="Lisbon", camera="Nikon")
    assert (answer.results, answer.warnings) == ([], [])


def test_a_rare_camera_is_suggested_among_many_photos_of_another(library):
    def facts(number):
        return replace(PLAIN, camera="Leica Q" if number == 1100 else "Nikon Zf")

    add_photos(library, np.ones((1200, 2)), facts=facts)
    for typed, meant in (("Laica Q", "Leica Q"), ("Nikkon Zf", "Nikon Zf")):
        (warning,) = search_by_text(library, TextSearch(camera=typed)).warnings
        assert f"Did you mean {meant!r}" in warning
