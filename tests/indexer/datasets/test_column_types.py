import pytest

from indexer.datasets.column_types import values_in


@pytest.mark.parametrize(
    "cells",
    [
        ["1249.5", "19.9", "5"],
        ["1,249.50", "19.90", "5"],
        ["1.249,5", "19,9", "5"],
        ["1\u00a0249,50\u00a0€", "19,90\u00a0€", "5\u00a0€"],
        ["$1,249.5", "$19.9", "$5"],
        ["1.2495E+03", "1.99E+01", "\uff15"],
    ],
)
def test_a_price_is_the_same_number_however_a_spreadsheet_writes_it(cells):
    values = values_in("price", [*cells, "", "n/a"])
    assert (list(map(values.get, cells)), len(values)) == ([1249.5, 19.9, 5], 3)


@pytest.mark.parametrize(
    ("cells", "warning"),
    [
        (["1,250", "900"], "'1,250' could be more or less"),
        (["1", "2", "about 3"], "'about 3' is not a plain number"),
        (["01234", "10115"], ""),
        (["1234567890123456789"], ""),
        (["31.01.2024", "2024-01-31"], ""),
        (["1984", "Emma", "Ulysses"], ""),
    ],
)
def test_what_is_not_surely_a_column_of_numbers_stays_text(cells, warning, caplog):
    assert values_in("size", cells) == {}
    assert (warning in caplog.text, bool(caplog.text)) == (True, bool(warning))
