import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.datasets.captioned_files import read_pairs
from indexer.errors import LikenessError
from tests.support.samples import save


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
    return [
        (pair.file, pair.caption, pair.relevance) for pair in read_pairs(tmp_path / "labels.csv")
    ]


@pytest.mark.parametrize(
    "text",
    [
        'file,caption,relevance\nx/a.jpg,"Käse, alt",0.5\n',
        "\ufeffFile;Query;Relevance\r\nx\\a.jpg;Käse, alt;0,5\r\n",
        "My labels, 2024\n\n CAPTION \t FILE\trelevance\n\t\t\nKäse, alt\tx/a.jpg\t0.5\n\n",
        'sep=,\r"file", "caption", "relevance", "note"\rx/a.jpg, "Käse, alt", 0.5\r',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    assert read(tmp_path, text) == [(tmp_path / "x/a.jpg", "Käse, alt", 0.5)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,caption\n\na.jpg,\n", "line 3: its caption is empty"),
        ('file,caption\na.jpg,"two\nlines"\nb.jpg,a cat, asleep\n', "line 4: it has more cells"),
        ("file,caption,relevance\na.jpg,cat,high\n", "line 2: the relevance 'high'"),
        ('file,caption\na.jpg,"open\nb.jpg,dog\n', "line 2: its quotes"),
        ("a.jpg,cat\n", "no header row"),
        ("file,caption\n", "no captioned photos"),
    ],
)
def test_an_unusable_table_is_refused_with_its_line_and_cause(tmp_path, text, message):
    with pytest.raises(LikenessError, match=message):
        read(tmp_path, text)


def test_another_encoding_is_named(tmp_path):
    with pytest.raises(LikenessError, match="not UTF-8"):
        read(tmp_path, "file,caption\na.jpg,Käse\n", "cp1252")


@given(st.sampled_from(",;\t"), st.text('ab ,;"\t\né', max_size=12))
def test_any_caption_survives_any_separator(tmp_path_factory, separator, middle):
    table = tmp_path_factory.getbasetemp() / "any.csv"
    with table.open("w", newline="", encoding="utf-8") as file:
        rows = [["file", "caption"], ["a.jpg", f"<{middle}>"]]
        csv.writer(file, delimiter=separator).writerows(rows)
    assert [pair.caption for pair in read_pairs(table)] == [f"<{middle}>"]


def test_sub_folders_name_their_photos(folder):
    file = save("chelsea", folder / "sea horse" / "2020" / "a.JPG")
    save("chelsea", folder / ".hidden" / "b.jpg")
    assert [(pair.file, pair.caption) for pair in read_pairs(folder)] == [(file, "sea horse")]
