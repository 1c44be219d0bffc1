import csv
import subprocess
import sys
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from indexer.datasets.captioned_files import read_pairs
from tests.service.web.browsing import MARKUP, assert_accessible, button, ids, search, tile
from tests.support.running import ROOT, answer

pytestmark = pytest.mark.system

# In a process of its own, because training imports torch.
_READ_AS_TRAINING_DOES = """
import pathlib, sys
from indexer.training.examples import _read_files
from service.settings import Settings
with Settings(library=sys.argv[2]).open_library() as library:
    pictures, captions, *_ = _read_files(library, pathlib.Path(sys.argv[1]))
print(len(pictures), captions)
"""


def mark(page, name, verdict):
    button(tile(page, name), verdict).click()


def test_marks_give_precision_and_outlast_a_reload(visit, home):
    page = visit(home, "/?q=an+astronaut")
    button(page, "Mark results").click()
    precision = page.locator("#precision-value")
    for name in ("astronaut.jpg, 24", "small astronaut", "rocket"):
        mark(page, name, "Right")
    expect(precision).to_have_text("0.30")
    mark(page, "rocket", "Wrong")
    page.reload()
    expect(page.locator("#marks-summary")).to_have_text("2 right, 1 wrong, 6 unmarked")
    expect(button(tile(page, "rocket"), "Wrong")).to_have_attribute("aria-pressed", "true")
    page.get_by_label("Precision@").select_option("5")
    expect(precision).to_have_text("0.40")
    assert_accessible(page)

    search(page, "a cat")
    expect(precision).to_have_text("0.00")
    search(page, "An  Astronaut")
    mark(page, "small astronaut", "Right")
    expect(precision).to_have_text("0.20")
    button(page, "Clear all").click()
    expect(button(page, "Export 0 marks")).to_be_disabled()
    button(page, "Undo").click()
    expect(button(page, "Export 2 marks")).to_be_enabled()


def test_exported_marks_are_read_as_they_are_by_evaluate_and_train(visit, home, pictures, tmp_path):
    awkward = 'grass, "green"\nand süß'
    page = visit(home, f"/?{urlencode({'q': awkward, 'marking': 'on'})}")
    ids(page)
    mark(page, "lawn", "Right")
    mark(page, "wall", "Wrong")
    search(page, "=a cat")
    mark(page, "cat.jpg", "Right")
    with page.expect_download() as download:
        button(page, "Export 3 marks").click()
    download.value.save_as(table := tmp_path / download.value.suggested_filename)

    assert [(pair.file, pair.caption, pair.relevance) for pair in read_pairs(table)] == [
        (pictures / 'lawn, "mown"\ntwice.jpg', awkward, 1),
        (pictures / f"{MARKUP}.jpg", awkward, 0),
        (pictures / "pets/cat.jpg", "'=a cat'", 1),
    ]
    with table.open(encoding="utf-8-sig", newline="") as file:
        assert not [cell for row in csv.reader(file) for cell in row if cell.strip()[0] in "=+-@"]
    line = [sys.executable, "-c", _READ_AS_TRAINING_DOES, table, home.library]
    with subprocess.Popen(line, stdout=subprocess.PIPE, encoding="utf-8", cwd=ROOT) as training:
        assert answer(home.library, "evaluate", table, "--k", 1)["mean"]["precision@1"] == 1
        assert training.stdout.read().strip() == "2 " + str(['grass, "green" and süß', "'=a cat'"])
