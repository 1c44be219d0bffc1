"""Right photos that the labels do not list must not pass for wrong ones."""

import shutil
from dataclasses import asdict

import numpy as np
import pytest
from safetensors.numpy import save_file

from indexer.encoders.sources import write_trained
from indexer.encoders.wrappers import ADAPTER
from indexer.errors import LikenessError
from indexer.system.fingerprints import photo_id_of
from indexer.training.training_record import TrainingRecord, write_record
from service.evaluation.labels import read_topics
from service.evaluation.scoring import EvaluationOptions, run_evaluation
from tests.support.running import answer, index
from tests.support.samples import save

# The album's cat and coffee are better answers than these.
SECOND_BEST = {"a cat": "grass", "a cup of coffee": "coins"}


@pytest.fixture
def classes(album, folder):
    for caption, name in SECOND_BEST.items():
        (folder / caption).mkdir()
        shutil.copy(album / f"{name}.jpg", folder / caption)
    return folder


@pytest.fixture
def tuned(indexed, tmp_path):
    """A tuned encoder of format 1 that changes nothing, with no record of its training photos."""
    (directory := tmp_path / "tuned").mkdir()
    length = indexed.encoder().dimensions
    save_file({"residual": np.zeros((length, length), np.float32)}, directory / ADAPTER)
    write_trained(directory, "adapted", scale=100, shortens=False, base=asdict(indexed.source()))
    return directory


def evaluated(library, labels, compare=None, **options):
    topics, options = read_topics(library, labels), EvaluationOptions(**{"k": [1], **options})
    return run_evaluation(library, topics, options, compare and str(compare)).evaluation


def test_a_labelled_folder_is_ranked_among_its_own_photos(indexed, classes):
    own = answer(indexed.directory, "evaluate", classes, "--k", 1)
    assert (own["ranked"]["photos"], own["judged"], own["warnings"]) == (2, {"1": 1}, [])
    everything = evaluated(indexed, classes, among="library")
    assert (everything.ranked.photos, everything.judged) == (8, {1: 0})
    assert "do not judge 100%" in everything.warnings[0]
    assert own["mean"]["mrr"] > everything.mean["mrr"]


def test_training_photos_are_left_out_on_both_sides(indexed, album, classes, tuned):
    cat, coffee, coins, grass = (
        photo_id_of(str(album / f"{name}.jpg")) for name in ("chelsea", "coffee", "coins", "grass")
    )
    write_record(tuned, TrainingRecord(frozenset([cat, coins]), frozenset([coffee, grass])))
    found = evaluated(indexed, classes, tuned)
    assert found.ranked.model_dump() == {
        "among": "library",
        "photos": 5,
        "training_photos_left_out": 3,
        "labelled_photos_left_out": 1,
        "queries_left_out": 1,
    }
    assert found.queries[0].top != [cat]
    assert found.comparison["mrr"].difference == 0


def test_a_model_with_no_record_is_compared_on_the_labelled_photos(indexed, classes, tuned):
    found = evaluated(indexed, classes, tuned)
    assert (found.ranked.among, found.other_judged) == ("labelled", {1: 1})
    assert "cannot be left out" in found.warnings[0]


def test_filters_choose_the_photos_to_rank(indexed, classes):
    found = evaluated(indexed, classes, words="grass")
    assert (found.ranked.photos, found.ranked.queries_left_out, found.mean["mrr"]) == (1, 1, 1)
    with pytest.raises(LikenessError, match="passes the filters"):
        evaluated(indexed, classes, words="rocket")


def test_a_run_file_is_cut_to_the_same_photos(indexed, album, classes, tmp_path):
    lines = [
        f"1 Q0 {photo_id_of(str(album / name))} {rank} {-rank} theirs"
        for rank, name in enumerate(["chelsea.jpg", "grass.jpg"], 1)
    ]
    (tmp_path / "their.run").write_text("\n".join(lines))
    found = evaluated(indexed, classes, tmp_path / "their.run", among="labelled")
    assert found.comparison["mrr"].other == 0.5  # One topic of two, right at once.


def test_a_renamed_photo_is_found_by_its_id_column(indexed, album, tmp_path):
    cat = photo_id_of(str(album / "chelsea.jpg"))
    (tmp_path / "marks.csv").write_text(f"file,caption,relevance,id\n/gone/tom.jpg,a cat,1,{cat}")
    assert evaluated(indexed, tmp_path / "marks.csv").mean["mrr"] == 1


def test_another_encoder_embeds_only_the_photos_to_rank(quick, tiny, folder):
    for name in ("chelsea", "coffee"):
        save(name, folder / "test" / name / "1.jpg")
    other = save("rocket", folder / "other.jpg")
    index(quick, folder)
    other.unlink()
    source = quick.source()
    found = evaluated(quick, folder / "test", tiny / "naflex", among="labelled", k=[2])
    assert found.comparison["recall@2"].other == 1
    assert quick.source() == source
    with pytest.raises(LikenessError, match=r"could not embed 1 of .*other\.jpg"):
        evaluated(quick, folder / "test", tiny / "naflex", among="library")


def test_folders_names_do_not_answer_their_own_queries(library, folder):
    save("chelsea", folder / "rocket" / "1.jpg")
    save("rocket", folder / "cat" / "2.jpg")
    index(library, folder)
    found = answer(library.directory, "evaluate", folder, "--k", 1)
    assert (found["search"], found["mean"]["precision@1"]) == ("pictures", 0)
    (table := folder / "labels.csv").write_text("file,caption\n1.jpg,Rocket\n2.jpg,cat")
    assert evaluated(library, table).mean == found["mean"]
    assert evaluated(library, table, pictures_only=False).search == "staged"
