"""Where a sentence's matches end. `python -m benchmarks.matching` fits and tests the numbers.

Two things are decided, both from the top of the ranking within the caller's scope: whether the
thing is there at all, and if it is, how far below the best photo a match may score.
"""

import re
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from math import inf, log10

from cachetools import LRUCache, cached
from sqlalchemy import Connection

from indexer.catalog.database import state_of
from indexer.catalog.selection import Selection
from indexer.catalog.stored_encoder import stored_source
from indexer.catalog.terms import UNSPACED
from indexer.encoders.sources import BEST, DEFAULT
from indexer.library import Library
from indexer.media.formats import is_photo_name
from service.search.refinement import SHORTLIST, region_weight

# The scores here are those of a scope with the usual number of photos.
_FEWEST, _USUAL, _MOST = 10, 500, 100_000
# The runner-up is the photo at this share of the ranking, in a scope of up to the usual size.
_RUNNER_UP_SHARE = 0.04
_USUAL_BEST, _LOWEST_BEST, _HIGHEST_BEST = 0.12, 0.095, 0.15
# With the end of the shortlist this near to the best photo, the top of a ranking is a crowd.
_CROWDED, _UNCROWDED = 0.04, 0.06

MOST_EASED = 0.015
"""Facts lower the bar by no more than this. benchmarks/understanding.py measures the easing."""
_FEW_MATCHES, _LOWEST_EASED_BAR, _NEAR_THE_BEST = 5, 0.075, 0.035

_ONE_WORD = re.compile(rf"[^\s{UNSPACED}]+")
_FOUR_DIGITS = re.compile(r"\d{4}")
_YEAR_OR_DECADE = re.compile(r"(?<!\d)((19|20)\d\d(?!\d)|\d{3}0'?s\b)", re.IGNORECASE)
# How cameras and scanners start a file's name. Their counters also pass through 1900 to 2099.
_COUNTED_FILE = re.compile(
    r"_?(c?img|imgp|imag|mg|dsc[a-z]?|dji|gopr|mvi|vid|mov|pict|sam|scan)[_-]?e?\d", re.IGNORECASE
)


@dataclass(frozen=True)
class Calibration:
    presence: float
    """The score at the top of the ranking from which the thing is believed to be there."""
    for_short_text: float
    """Times a text's region weight, this is added: one word fits wrong photos more easily."""
    for_fewer: float
    """Taken off for each tenfold fewer photos, among which the best wrong one scores less."""
    runner_up_share: float
    """A broad word scores low even where it is right, but on many photos alike."""
    usual_bar: float
    """The least score of a match, where the best photo has the usual score."""
    slope: float
    """How the bar follows the best score."""
    luck: float = 0
    """What the top of a crowded ranking gains by chance, from each tenfold more photos."""
    unrelated: float = inf
    """If the shortlist ends this far below the best photo, the photos after it are not counted:
    however many there are, none of them comes near the top by chance."""

    def margin_and_bar(
        self, leading: Sequence[float], weight: float, count: Callable[[int], int]
    ) -> tuple[float, float]:
        """How clearly the thing is there, which is negative if it is not, and the least score of
        a match. `leading` are the best scores in order, and `count` counts photos up to a limit."""
        photos = count(SHORTLIST if leading[0] - leading[-1] > self.unrelated else _USUAL)
        best, runner_up = leading[0], leading[: max(1, round(_RUNNER_UP_SHARE * photos))][-1]
        crowding = _clip((_UNCROWDED - best + leading[-1]) / (_UNCROWDED - _CROWDED), 0, 1)
        luck = self.luck * crowding if photos == _USUAL else 0
        luck = luck and luck * log10(max(count(_MOST), _USUAL) / _USUAL)
        fewer = log10(_USUAL / max(photos, _FEWEST))
        needed = self.presence + self.for_short_text * weight - self.for_fewer * fewer + luck
        above_usual = _clip(best - luck, _LOWEST_BEST, _HIGHEST_BEST) - _USUAL_BEST
        return (
            best + self.runner_up_share * (runner_up - best) - needed,
            min(best, self.usual_bar + self.slope * above_usual),
        )

    def threshold(
        self, leading: Sequence[float], weight: float, count: Callable[[int], int]
    ) -> float:
        """The least score of a match. Where there is none, it is what the best photo would need."""
        margin, bar = self.margin_and_bar(leading, weight, count)
        return bar if margin >= 0 else leading[0] - margin


BY_RELEVANCE = {
    DEFAULT: Calibration(0.0874, 0.0185, 0.0247, 0.17, 0.0846, 0.87, luck=0.005, unrelated=0.08),
    BEST: Calibration(0.0738, 0.0158, 0.017, 0.27, 0.0831, 1.04, luck=0.005, unrelated=0.08),
}
BY_COSINE = {
    DEFAULT: Calibration(0.085, 0.0285, 0.0166, 0.19, 0.078, 1.05),
    BEST: Calibration(0.1033, 0, 0.025, 0, 0.0745, 1.02),
}


def match_threshold(
    library: Library,
    db: Connection,
    scope: Selection,
    text: str,
    scores: Iterable[float],
    plain: bool = False,
) -> float | None:
    """The least relevance of a match, or with `plain` the least cosine. None unless the encoder
    has been calibrated. `scores` ranks the caller's whole scope, so that no filter moves the bar.
    """
    state = state_of(db)
    source = stored_source(state.encoder, library.directory)
    calibration = (BY_COSINE if plain else BY_RELEVANCE).get(source)
    if calibration is None:
        return None
    if not plain and is_serial_number(text.strip()):
        return inf  # The model sees something in any of these. Only names and read text can match.
    depth = SHORTLIST if calibration.luck else round(_RUNNER_UP_SHARE * _USUAL)
    leading, version = list(islice(scores, depth)), (library.directory, state.revision)
    return calibration.threshold(
        leading or [-1.0], region_weight(text), lambda limit: _count(version, scope, limit)
    )


def is_serial_number(text: str) -> bool:
    """One word with four digits in a row that are no year: `IMG_2019`, but not `xmas2019`."""
    if not _ONE_WORD.fullmatch(text):
        return False
    names_a_file = _COUNTED_FILE.match(text) or is_photo_name(text)
    return bool(_FOUR_DIGITS.search(text if names_a_file else _YEAR_OR_DECADE.sub(" ", text)))


def eased_by_facts(bar: float, fitting: Iterable[float]) -> float:
    """The bar for the photos that fit a sentence's facts, given their scores in order.

    Among so few, fewer wrong ones score high by chance. So if some match, but not many, the next
    ones match too where they come close. A bar that is low already stays: for a broad word such
    as `people`, any photo scores nearly that.
    """
    leading = list(islice(fitting, _FEW_MATCHES))
    if not leading or leading[0] < bar:
        return bar
    floors = bar - MOST_EASED, _LOWEST_EASED_BAR, leading[0] - _NEAR_THE_BEST, leading[-1]
    return min(bar, max(floors))


@cached(
    LRUCache(256),
    key=lambda version, scope, limit: (version, scope.wanted, limit),
    lock=threading.Lock(),
)
def _count(version: object, scope: Selection, limit: int) -> int:
    """Counted once for each version of the catalog: a large scope takes longer than a search."""
    return scope.estimated_count(at_most=limit)


def _clip(value: float, least: float, most: float) -> float:
    return min(most, max(least, value))
