import csv

import pytest

from indexer.errors import LikenessError
from service.embeddings.classification import Labels, classify
from service.embeddings.label_table import count_unindexed, label_photos
from service.input_picture import InputPicture
from service.search.requests import Filters
from tests.support.running import command
from tests.support.samples import save

LABELS = Labels(labels=["a cat", "=a rocket, launching", "a drink"])


def test_stored_vectors_give_the_labels_that_each_picture_gets_alone(indexed, album):
    photos = label_photos(indexed, Filters(), LABELS)
    assert [photo.path for photo in photos] == sorted(map(str, album.iterdir()))
    for photo in photos:
        if photo.probability > 0.99:
            alone = classify(indexed, InputPicture(photo.path, ""), LABELS).labels[0]
            assert (photo.label, photo.score) == (alone.label, pytest.approx(alone.score, abs=0.01))
    assert sum(photo.probability > 0.99 for photo in photos) >= 3


def test_a_folder_becomes_a_table_that_a_spreadsheet_does_not_run(indexed, album):
    options = [f"--label={label}" for label in LABELS.labels]
    table = command(indexed.directory, "classify", album, *options, "--csv").stdout
    labels = {row["path"]: row["label"] for row in csv.DictReader(table.splitlines())}
    assert len(labels) == 8
    assert labels[str(album / "rocket.jpg")] == "'=a rocket, launching"


def test_files_that_are_not_indexed_are_not_passed_over_in_silence(indexed, album, folder):
    save("chelsea", folder / "new.jpg")
    with pytest.raises(LikenessError, match=f"likeness index {folder}"):
        label_photos(indexed, Filters(folder=str(folder)), LABELS)
    assert [count_unindexed(indexed, str(each)) for each in (album, folder)] == [0, 1]
