import random

import numpy as np
import pytest

from indexer.catalog.parts import Parts
from indexer.catalog.text_index import folded, store_texts
from service.search.text_matching import ReadText, SoughtText, photos_showing, photos_with_all


def reading(typed, *lines):
    found = SoughtText(typed).find(ReadText(folded(lines)))
    return found and ("exact" if found.exact else "close")


def store(db, pages):
    found = {name: Parts(boxes=np.zeros((len(lines), 4)), texts=lines) for name, lines in pages}
    store_texts(db, found)


@pytest.mark.parametrize(
    ("typed", "read", "expected"),
    [
        ("cafe", "CAFÉ Central", "exact"),
        ("QX7-48213", "Ref:QX7 48213.", "exact"),
        ("12.50", "Total 12,50", "exact"),
        ("12.50", "Total 1250", None),
        ("dog", "dogma", None),
        ("dog", "dig", None),
        ("北京", "欢迎来北京玩", "exact"),
        ("Kowalczyk", "Mr Kowa1czyk", "close"),
        ("Kowalczyk", "Xowalczyk", "close"),
        ("Kowalczyk", "Kowalczy", "close"),
        ("Kowalczyk", "Kowallczyk", "close"),
        ("Kowalczyk", "Kowa1czyx", None),
        ("Kowalczyk", "MRKOWALCZYK", "close"),
        ("Kowalczyk", "Kowal czyk", "close"),
        ("invoice", "TAX lNVOICE", "close"),
        ("horses", "houses", None),
        ("person", "personal", None),
        ("ticket", "tickets", "close"),
        ("orange", "for angel", None),
        ("4820193", "482O193", "close"),
        ("4820193", "4820198", None),
        ("4820193", "482093", None),
        ("4820193", "482-0193", "close"),
        ("red harbour", "red harhour", "close"),
        ("red harbour", "rad harbour", None),
    ],
)
def test_what_counts_as_the_same_text(typed, read, expected):
    assert reading(typed, read) == expected


def test_a_phrase_runs_over_a_lines_end_but_a_number_does_not():
    lines = "Header", "...", "goods sold are", "not returnable 482", "0193"
    assert SoughtText("are not returnable").find(ReadText(folded(lines))).lines == range(2, 4)
    assert reading("4820193", *lines) is None


def test_the_filter_wants_all_words_in_any_order(library):
    with library.catalog.write() as db:
        store(db, [("a", ("Total 5", "Lisbon")), ("b", ("Total 7",)), ("c", ("SDNBHD",))])
        assert photos_showing(db, "lisbon total") == {"a"}
        assert photos_showing(db, "sdn bhd") == {"c"}
        store(db, [("a", ())])
        assert photos_showing(db, "total") == {"b"}


def test_the_index_finds_what_a_scan_of_every_text_finds(library):
    chance = random.Random(0)

    def words(most):
        lengths = [chance.randint(1, 8) for _ in range(chance.randint(1, most))]
        return " ".join("".join(chance.choices("qxz1北", [4, 4, 2, 2, 1], k=n)) for n in lengths)

    pages = [(str(number), (words(8), words(8))) for number in range(60)]
    kinds = set()
    with library.catalog.write() as db:
        store(db, pages)
        for sought in (SoughtText(words(2)) for _ in range(200)):
            scanned = {name: sought.find(ReadText(folded(lines))) for name, lines in pages}
            found = photos_with_all(db, [sought])
            assert found == {name: each for name, each in scanned.items() if each}
            kinds |= {each.exact for each in found.values()}
    assert kinds == {True, False}
