import numpy as np
import pytest

from indexer.encoders.sources import DEFAULT, resolve
from service.search.cutoff import BY_COSINE, BY_RELEVANCE, eased_by_facts, is_serial_number
from service.search.refinement import SHORTLIST
from service.search.requests import TextSearch
from service.search.searches import search_by_text
from tests.support.running import index
from tests.support.samples import DATA


def matched(scores):
    leading = sorted(scores, reverse=True)[:SHORTLIST]
    least = BY_RELEVANCE[DEFAULT].threshold(leading, 0.6, lambda limit: min(limit, len(scores)))
    return scores >= least


@pytest.mark.parametrize("photos", [100, 1000, 100_000])
def test_the_same_share_of_photos_matches_in_a_library_of_any_size(photos):
    """With scores spread as those of real photos are."""
    source = np.random.default_rng(0)
    wrong = source.normal(0.035, 0.0145, photos)
    right = source.normal(0.105, 0.008, photos // 10)
    kept = matched(np.concatenate([right, wrong]))
    assert kept[: len(right)].mean() > 0.85
    assert kept[: len(right)].sum() > 0.95 * kept.sum()
    assert not matched(wrong).any()


@pytest.mark.parametrize("name", ["default", "best"])
def test_the_revisions_that_users_get_by_name_are_the_calibrated_ones(name):
    assert resolve(name) in BY_RELEVANCE.keys() & BY_COSINE.keys()


def test_a_cameras_counter_is_no_year_and_a_sentence_without_spaces_is_no_serial_number():
    serial = "IMG_0042 img_1987 IMG_E2034 _DSC2001 DSCN2011 X100_2019.JPG Фото_0042 201900".split()
    other = "xmas2019 2019-2020 1960s 1800s 海拔3000米的雪山 1000本の花 A380".split()
    assert list(filter(is_serial_number, [*serial, *other, "Peugeot 3008"])) == serial


def test_unrelated_photos_do_not_hide_the_few_that_match():
    few = np.array([0.115, 0.105, 0.095, *np.linspace(0.07, 0.02, 600)])
    assert matched(few).sum() == matched(np.append(few, np.zeros(100_000))).sum() == 3


@pytest.mark.parametrize("best", np.arange(0.085, 0.11, 0.002))
def test_unrelated_photos_do_not_change_whether_a_faint_thing_is_there(best):
    few = np.array([best, best - 0.01, *np.linspace(0.06, 0, SHORTLIST - 2)])
    assert matched(few).sum() == matched(np.append(few, np.zeros(100_000))).sum()


@pytest.mark.parametrize(
    ("bar", "fitting", "matches"),
    [
        pytest.param(0.09, [0.1, 0.085, 0.08, 0.07], 3, id="close to a match"),
        pytest.param(0.09, [0.089, 0.085, 0.08], 0, id="none matches"),
        pytest.param(0.09, [], 0, id="none fits"),
        pytest.param(0.09, [0.13, 0.091, 0.085], 2, id="far below the best"),
        pytest.param(0.09, [0.1] * 5 + [0.089], 5, id="many match"),
        pytest.param(0.067, [0.088, 0.065, 0.061, 0.06], 1, id="skiers, and three without people"),
    ],
)
def test_facts_ease_the_bar_only_for_photos_close_to_a_few_matches(bar, fitting, matches):
    assert sum(score >= eased_by_facts(bar, fitting) for score in fitting) == matches


@pytest.mark.data
def test_broad_words_match_in_everyday_scenes_and_absent_things_do_not(library, folder):
    for file in sorted((DATA / "objects/photos").iterdir())[:60]:
        (folder / file.name).write_bytes(file.read_bytes())
    index(library, folder)
    words = ["food", "people", "an animal", "submarine", "a violin"]
    found = [search_by_text(library, TextSearch(q=q, only_matches=True)).results for q in words]
    assert list(map(bool, found)) == [True, True, True, False, False]
