"""Work is counted, to show that it grows no faster than a group or a directory."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from indexer.analysers.duplicates import candidates, groups
from indexer.analysers.duplicates.pair_comparison import as_row
from indexer.analysers.duplicates.verdict import Verdict
from indexer.analysers.runner import run_analysers
from indexer.catalog.analysis_queue import enqueue
from indexer.catalog.duplicate_pairs import store_candidates, store_verdicts
from indexer.index.query_scan import Hit
from indexer.jobs.leases import run_as_job
from indexer.system.fingerprints import photo_id_of
from service.duplicates import disk_files
from service.duplicates.report import ReportPage, report_page
from tests.support.running import examine_duplicates, index
from tests.support.samples import save
from tests.support.synthetic_photos import add_photos, name


def calls_of(monkeypatch, owner, attribute):
    calls, function = [], getattr(owner, attribute)

    def counted(*given, **named):
        calls.append(given)
        return function(*given, **named)

    monkeypatch.setattr(owner, attribute, counted)
    return calls


@pytest.mark.parametrize("all_are_copies", [False, True])
def test_a_long_chain_of_copies_is_not_compared_pair_by_pair(library, monkeypatch, all_are_copies):
    count, copy = 200, as_row(Verdict("copy", confirmed=True))
    add_photos(library, np.ones((count, 2)))
    links = [(name(n), name(n + 1)) for n in range(count - 1)]
    with_last = [(name(n), name(count - 1)) for n in range(count - 1)] if all_are_copies else []
    with library.catalog.write() as db:
        store_verdicts(db, dict.fromkeys(links + with_last, copy))
        for one, other in links:
            store_candidates(db, one, {other: True}, 0.5)
    monkeypatch.setattr(groups, "judge_pairs", lambda *_: {})
    compared = calls_of(monkeypatch, groups.Grouping, "_verdict")
    sizes = [1 + len(star.members) for star in groups.Grouping(library).copies()]
    assert sizes == ([count] if all_are_copies else [2] * (count // 2))
    assert len(compared) < 3 * count


def test_a_new_photo_regroups_only_its_own_copies(quick, folder, monkeypatch):
    for quality in (90, 70):
        save("astronaut", folder / f"{quality}.jpg", quality=quality)
    index(quick, folder)
    grouped = calls_of(monkeypatch, groups.Grouping, "_stars_in")
    examine_duplicates(quick)
    assert len(grouped) == 1
    monkeypatch.setattr("indexer.catalog.duplicate_pairs.would_choose", lambda *_: [])
    save("coffee", folder / "coffee.jpg")
    index(quick, folder)
    examine_duplicates(quick)
    assert len(grouped) == 1


def test_the_examination_ends_though_each_of_a_ring_misses_the_one_before(quick, folder):
    for sample in ("astronaut", "coffee", "motorcycle_left"):
        save(sample, folder / f"{sample}.jpg")
    index(quick, folder)
    ring, asked = [photo_id_of(str(file)) for file in folder.iterdir()], []

    def only_the_next(_library, db, photo_id, _k):
        asked.append(photo_id)
        assert len(asked) < 20
        return [Hit(ring[(ring.index(photo_id) + 1) % 3], 0.9)]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(candidates, "nearest_videos", only_the_next)
        examine_duplicates(quick)
    assert sorted(asked) == sorted(2 * ring)


def test_of_very_many_files_only_the_one_that_dates_the_photo_stays(quick, folder, monkeypatch):
    first = save("coffee", folder / "kept/logo.jpg")
    shutil.copy(first, folder / "kept/IMG_20190704_120000.jpg")
    for number in range(300):
        shutil.copy(first, folder / f"logo {number}.jpg")
    index(quick, folder)
    weighed = calls_of(monkeypatch, disk_files.DiskFile, "photo_facts")
    (group,) = report_page(quick, ReportPage()).groups
    staying = {Path(file.path).name for file in group.files if file.action != "redundant"}
    assert (staying, len(group.redundant_paths)) == ({"IMG_20190704_120000.jpg"}, 301)
    assert len(weighed) < 100


def test_reading_facts_again_lists_a_directory_of_sidecars_once(quick, folder, monkeypatch):
    for number in range(12):
        save("coffee", folder / f"{number}.jpg", quality=60 + number)
        (folder / f"{number}.jpg.json").write_text('{"description": "breakfast"}')
    index(quick, folder)
    with quick.catalog.write() as db:
        enqueue(db, "facts")
    listed = calls_of(monkeypatch, os, "listdir")
    with run_as_job(quick.catalog, "analysis", {}) as progress:
        run_analysers(quick, progress, ["facts"])
    assert 1 <= listed.count((str(folder),)) < 12
