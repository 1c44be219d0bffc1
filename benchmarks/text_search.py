"""Finding receipts by their words, and what reading text costs the search for photos.

One library has the receipts, screenshots, captioned photos and videos. A token gets the rankings of
a library that has read nothing, so the same search with its scope is the comparison.
"""

import argparse
import csv
import random
import re
from collections import defaultdict

from benchmarks.places import DATA, WORK
from benchmarks.sets import caption_rows
from benchmarks.text_samples import receipts, screenshots
from indexer.catalog.scope import WHOLE_LIBRARY, Scope
from indexer.library import Library
from indexer.system.fingerprints import photo_id_of
from service.search.requests import TextSearch
from service.search.searches import search_by_text
from service.settings import Settings
from tests.support.running import answer


def words_on_one_receipt() -> list[tuple[str, str]]:
    """A file's name and a word or number of six or more characters, from the published lines."""
    names = defaultdict(set)
    with (DATA / "receipts/text.csv").open(encoding="utf-8") as table:
        for row in csv.DictReader(table):
            for word in re.findall(r"[a-z0-9]{6,}", row["line"].lower()):
                names[word].add(row["file"])
    return sorted((min(files), word) for word, files in names.items() if len(files) == 1)


def first(library: Library, typed: str, scope: Scope = WHOLE_LIBRARY, **filters: str) -> str:
    return search_by_text(library, TextSearch(q=typed, k=1, **filters), scope).results[0].id


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queries", type=int, default=1000, help="Of each kind, at most.")
    parser.add_argument("--half", type=int, default=1, help="Of the receipts: 0 was tuned on.")
    parser.add_argument("--misses", action="store_true", help="List the words that were missed.")
    options = parser.parse_args()
    directory, photos = WORK / "text-library", DATA / "captioned/photos"
    folders = receipts()[0].parent, screenshots()[0].parent, photos, DATA / "videos"
    answer(directory, "index", *folders, "--text")
    chance = random.Random(0)
    with Library(directory, Settings().cache) as library:
        ids = {path.name: photo_id_of(str(path)) for path in receipts()[options.half :: 2]}
        words = [(name, word) for name, word in words_on_one_receipt() if name in ids]
        words = chance.sample(words, min(options.queries, len(words)))
        for title, filters in (("all photos", {}), ("receipts", {"folder": str(folders[0])})):
            missed = [word for name, word in words if first(library, word, **filters) != ids[name]]
            print(
                f"Receipt first among {title}: {1 - len(missed) / len(words):.3f} of {len(words)}"
            )
            print(*missed * options.misses, flush=True)

        captions = chance.sample(caption_rows("en"), min(options.queries, 1000))
        hits = {"with text": 0, "without": 0}
        for name, caption in captions:
            right = photo_id_of(str(photos / name))
            hits["with text"] += first(library, caption) == right
            hits["without"] += first(library, caption, Scope(restricted=True)) == right
        for title, count in hits.items():
            print(f"Captions' recall@1 {title}: {count / len(captions):.3f} of {len(captions)}")


if __name__ == "__main__":
    main()
