"""Duplicate finding beside pHash and a cosine threshold: accuracy, and time.

Scenes and everyday photos are split in two by alternation.
"""

import argparse
import itertools
import random
import shutil
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import imagehash
import numpy as np
from PIL import Image, ImageOps

from benchmarks.places import DATA, LIKENESS, WORK
from benchmarks.timing import milliseconds, seconds
from indexer.catalog.database import state_of
from indexer.catalog.vectors import vector_of
from indexer.library import Library
from indexer.media.preparation import prepare
from indexer.system.fingerprints import photo_id_of
from service.duplicates.lookup import look_up_files
from service.search.requests import Filters
from service.settings import Settings
from tests.support import edits
from tests.support.running import index, serving, wait_until_idle

PHASH_BITS = 10  # imagededup's default.


def make_edits(originals: list[Path], folder: Path) -> dict[Path, tuple[str, Path]]:
    """Each edited file, with its kind of edit and its original."""
    folder.mkdir(parents=True, exist_ok=True)
    made = {}
    for original in originals:
        picture = ImageOps.exif_transpose(Image.open(original)).convert("RGB")
        picture.info = {}
        for edit in edits.COPIES + edits.LOCAL_CHANGES:
            file = folder / f"{original.stem}-{edit.__name__}.jpg"
            file.write_bytes(edit(picture, random.Random(file.name)))
            made[file] = (edit.__name__, original)
    return made


def f1(said: Any, true: Any) -> float:
    return float(2 * (said & true).sum() / (said.sum() + true.sum()))


def print_timings(photos: Path, directory: Path, queries: list[Path]) -> None:
    indexing = seconds(LIKENESS, "index", photos, "--library", directory)
    grouping = seconds(LIKENESS, "duplicates", "--json", "--library", directory)
    print(f"indexing {indexing:.1f} s, grouping {grouping:.1f} s: {grouping / indexing:.2f} of it")
    with serving(directory) as client:
        wait_until_idle(client)
        uploads = [{"file": file.read_bytes()} for file in queries]
        search, lookup = (
            statistics.median(
                milliseconds(lambda files, url=url: client.post(url, files=files), uploads)
            )
            for url in ("/v1/search/image", "/v1/duplicates/lookup")
        )
    print(f"search by picture {search:.0f} ms, lookup {lookup:.0f} ms: {lookup / search:.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=["tuning", "report", "both"], default="report")
    parser.add_argument("--originals", type=int, default=48, help="How many photos to edit.")
    parser.add_argument("--untimed", action="store_true", help="Measure accuracy alone.")
    options = parser.parse_args()
    half = slice(None) if options.half == "both" else slice(options.half == "report", None, 2)
    scenes = [sorted(scene.iterdir()) for scene in sorted(DATA.glob("scenes/*"))[half]]
    everyday = sorted(DATA.glob("everyday/*"))[half]
    real = {file.name: file for file in DATA.glob("copies/**/ukbench*")}
    bases = {file.stem: file for file in DATA.glob("copies/*/base_images/*")}
    scene_of = {file: number for number, scene in enumerate(scenes) for file in scene}
    files = [*scene_of, *everyday, *bases.values()]
    originals = [*(scene[0] for scene in scenes), *everyday][: options.originals]
    edited = make_edits(originals, WORK / f"edits-{options.half}")
    for file in real.values():
        if photo_id_of(str(file)) != photo_id_of(str(bases[file.stem[:12]])):
            edited[file] = ("real copies", bases[file.stem[:12]])

    with tempfile.TemporaryDirectory() as scratch:
        (photos := Path(scratch, "photos")).mkdir()
        for file in files:
            shutil.copyfile(file, photos / file.name)
        if not options.untimed:
            print_timings(photos, Path(scratch, "library"), list(edited)[::13][:30])
        with Library(Path(scratch, "library"), Settings().cache) as library:
            index(library, photos)
            found, _ = look_up_files(
                library, list(map(str, [*files, *edited])), Filters(), lambda *_: None
            )
            with library.catalog.read() as db:
                space = state_of(db).space
                vectors = {file: vector_of(db, space, photo_id_of(str(file))) for file in files}
            for file in edited:
                vectors[file] = library.encoder().embed_pictures([prepare(str(file)).pixels])[0]
    kinds = {
        (Path(path), Path(match.path).name): match.kind
        for path, matches in found.items()
        for match in matches.results
    }
    hashes = {file: imagehash.phash(Image.open(file)) for file in vectors}

    def measures(pairs: list[tuple[Path, Path]]) -> Any:
        """Our kind, the cosine and the pHash distance of each pair."""
        ours = np.array([kinds.get((a, b.name)) or kinds.get((b, a.name), "") for a, b in pairs])
        cosines = np.array([vectors[a] @ vectors[b] for a, b in pairs])
        return ours, cosines, np.array([hashes[a] - hashes[b] for a, b in pairs])

    rows: dict[str, list[tuple[Path, Path]]] = defaultdict(list)
    for file, (edit, original) in edited.items():
        rows[edit].append((file, original))
    changes = {edit.__name__ for edit in edits.LOCAL_CHANGES}
    copies = [pair for edit, pairs in rows.items() if edit not in changes for pair in pairs]
    everything = list(itertools.combinations(files, 2))
    same = np.array([scene_of.get(a, a) == scene_of.get(b, b) for a, b in everything])
    shots = list(itertools.compress(everything, same))
    strangers = list(itertools.compress(everything, ~same)) + [
        (file, other)
        for file, (_, original) in edited.items()
        for other in files
        if scene_of.get(other, other) != scene_of.get(original, original)
    ]
    positive, negative = measures(copies)[1], measures(shots)[1]
    best = max(positive, key=lambda at: (positive >= at).mean() - (negative >= at).mean())
    print(f"called a copy       pairs    ours   pHash  cosine {best:.3f}  (lowest cosine)")
    rows |= {"all edited copies": copies, "different shots": shots, "unrelated": strangers}
    for name, pairs in rows.items():
        ours, cosines, bits = measures(pairs)
        shares = [(ours == "copy").mean(), (bits <= PHASH_BITS).mean(), (cosines >= best).mean()]
        print(
            f"{name:18} {len(pairs):6}",
            *(f"{share:7.2%}" for share in shares),
            f" {cosines.min():.2f}",
        )
    ours, cosines, _ = measures(everything)
    score, at = max((f1(cosines >= at, same), at) for at in cosines[same])
    right, wrong = ((ours[pairs] == "similar").sum() for pairs in (same, ~same))
    print(f"called similar: {right} of {same.sum()} pairs of one scene, and {wrong} others")
    print(f"same scene, F1: ours {f1(ours == 'similar', same):.3f}, cosine {score:.3f} at {at:.3f}")


if __name__ == "__main__":
    main()
