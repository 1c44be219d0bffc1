import shutil

import numpy as np
import pytest

from indexer.encoders.protocol import unit
from service.evaluation import label_model
from service.evaluation.label_model import doubts
from service.evaluation.suspects import audit_labels
from tests.support.running import answer, index
from tests.support.samples import CAPTIONS, photo, save


@pytest.mark.parametrize("texts_mean_something", [True, False])
def test_swapped_labels_are_the_suspects(texts_mean_something, monkeypatch):
    monkeypatch.setattr(label_model, "_ROWS_AT_ONCE", 70)
    random = np.random.default_rng(0)
    centres, unrelated = unit(random.standard_normal((2, 10, 64), np.float32))
    truth = np.arange(200) % 10
    pictures = unit(centres[truth] + 0.1 * random.standard_normal((200, 64), np.float32))
    labels = np.where(np.arange(200) % 21 == 0, (truth + 3) % 10, truth)
    texts = centres if texts_mean_something else unrelated
    found = doubts(pictures, texts, 20, np.arange(200), labels)
    assert {doubt.row: doubt.likelier for doubt in found} == {
        row: truth[row] for row in range(0, 200, 21)
    }


def test_a_photos_other_label_is_never_the_likelier_one():
    texts = np.eye(3, dtype=np.float32)
    pictures = unit(np.array([[1, 0.3, 0], [0, 1, 0], [0, 0, 1]], np.float32))
    assert doubts(pictures, texts, 100, np.array([0, 0, 1, 2]), np.array([0, 1, 1, 2])) == []


def test_the_command_names_a_wrong_label_and_shows_its_picture(indexed, album, tmp_path):
    rows = [f"{album / name}.jpg,{caption}" for name, caption in CAPTIONS.items()]
    shutil.copy(album / "chelsea.jpg", tmp_path / "<tom>.jpg")
    (tmp_path / "labels.csv").write_text("\n".join(["file,label", *rows, "<tom>.jpg,old coins"]))
    report = tmp_path / "report.html"
    found = answer(
        indexed.directory, "evaluate", tmp_path / "labels.csv", "--suspects", "--report", report
    )
    assert [(each["path"], each["label"], each["likelier"]) for each in found["suspects"]] == [
        (str(tmp_path / "<tom>.jpg"), "old coins", "a cat")
    ]
    section = report.read_text().split("probably wrong: 1")[1].split("<h2>")[0]
    assert "data:image/jpeg" in section
    assert "&lt;tom&gt;.jpg" in section


def test_copies_are_named_only_where_they_cross_a_split(library, folder):
    for name, path in {"chelsea": "train/cat/1", "coffee": "train/cup/2"}.items():
        save(name, folder / f"{path}.jpg")
    shutil.copy(folder / "train/cup/2.jpg", folder / "train/cup/within the split.jpg")
    save(photo("chelsea").reduce(2), folder / "test/cat/smaller.jpg")
    save("coffee", folder / "test/cup/same.jpg")
    save("rocket", folder / "test/cup/unrelated.jpg")
    index(library, folder)
    for labels in (folder, folder / "test"):
        copies = audit_labels(library, labels, lambda *_: None).copies_across_splits
        assert [(copy.kind, copy.path, copy.other_path) for copy in copies] == [
            ("copy", str(folder / "test/cat/smaller.jpg"), str(folder / "train/cat/1.jpg")),
            ("exact", str(folder / "test/cup/same.jpg"), str(folder / "train/cup/2.jpg")),
        ]
