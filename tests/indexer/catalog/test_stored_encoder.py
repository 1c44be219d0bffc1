from indexer.catalog import CATALOG_FILE
from indexer.catalog.stored_encoder import peek_at_source
from indexer.encoders.sources import DEFAULT
from indexer.library import Library
from service.settings import Settings
from tests.support.running import use_encoder


def test_a_peek_names_the_encoder_that_the_opened_library_has(tmp_path, tiny):
    with Library(tmp_path / "a library? #1", Settings().cache) as library:
        assert peek_at_source(library.directory) == DEFAULT
        use_encoder(library, tiny / "clip")
        assert peek_at_source(library.directory) == library.source() != DEFAULT


def test_a_peek_at_no_catalog_creates_none_and_leaves_a_damaged_one_alone(tmp_path):
    assert peek_at_source(tmp_path) is None
    assert not list(tmp_path.iterdir())
    (tmp_path / CATALOG_FILE).write_bytes(b"damaged" * 100)
    assert peek_at_source(tmp_path) is None
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"damaged" * 100]
