import numpy as np

from indexer.analysers.results import forget_results
from indexer.catalog import CATALOG_FILE
from indexer.catalog.parts import Parts
from indexer.catalog.text_index import candidates, store_texts
from indexer.library import Library


def test_forgotten_text_leaves_no_fragment_in_sqlites_file(tmp_path):
    def stored_bytes():
        return b"".join(file.read_bytes() for file in tmp_path.glob(f"{CATALOG_FILE}*"))

    box = np.zeros((1, 4), np.float32)
    with Library(tmp_path, tmp_path / "models") as library:
        for photo_id, line in {"secret": "zqx", "other": "bakery"}.items():
            with library.catalog.write() as db:
                store_texts(db, {photo_id: Parts(texts=[line], boxes=box)})
        assert b"zqx" in stored_bytes()
        with library.catalog.write() as db:
            forget_results(db, ["secret"])
            assert candidates(db, [[["bak"]]]) == {"other": "bakery"}
            assert candidates(db, [[["zqx"]]]) == {}
    assert b"zqx" not in stored_bytes()
