import os

import pytest

from indexer.ingest.directory_listing import Rules, photo_files_under
from indexer.media.program_libraries import program_library_of

ORIGINALS = [
    "Photos Library.photoslibrary/originals/A/1.jpg",
    "Old.photoslibrary/Masters/2015/07/14/20150714-120000/1.jpg",
    "Lightroom Library.lrlibrary/0a1b/originals/2019/1.jpg",
    "Mobile Downloads.lrdata/0a1b/1.jpg",
    "Studio.cocatalog/Originals/1.jpg",
    "Trip/resources/derivatives/1.jpg",
    "Trip/thumbs/1.jpg",
]
GENERATED = [
    "Photos Library.photoslibrary/resources/derivatives/masters/A/1.jpg",
    "Old.photoslibrary/Thumbnails/1.jpg",
    "iPhoto Library/Previews/1.jpg",
    "Lightroom Library.lrlibrary/0a1b/proxies/1.dng",
    "Catalog Smart Previews.lrdata/A/1.dng",
    "Studio.cocatalog/Cache/Previews/1.jpg",
    "card/PRIVATE/M4ROOT/THMBNL/C0001T01.JPG",
]


def test_a_walk_finds_a_programs_originals_and_not_what_it_generated(folder):
    for name in ORIGINALS + GENERATED:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
        assert Rules().skips_on_the_way(str(folder), str(folder / name)) == (name in GENERATED)
    assert set(photo_files_under(str(folder))) == {str(folder / name) for name in ORIGINALS}


@pytest.mark.parametrize(
    ("name", "program"),
    [(ORIGINALS[0], "Apple Photos"), (ORIGINALS[3], "Lightroom"), ("a.jpg", None)],
)
def test_a_file_knows_whose_library_it_is_in(name, program):
    assert program_library_of(os.path.join("/photos", name)) == program


def test_a_walk_reaches_the_bottom_of_a_very_deep_tree(folder):
    levels = [os.path.join(folder, *"d" * depth) for depth in range(1, 1101)]
    for level in levels:
        os.mkdir(level)
    photo = os.path.join(levels[-1], "a.jpg")
    open(photo, "w").close()
    try:
        assert list(photo_files_under(str(folder))) == [photo]
    finally:  # pytest's own cleaning is recursive.
        os.remove(photo)
        for level in reversed(levels):
            os.rmdir(level)
