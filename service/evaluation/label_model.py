"""How probable each label is for each labelled photo, without trusting the photo's own labels.

Two things vote: the label's text, and the mean of the other photos that have the label. Their
weights are fitted to the labels, so the text counts for nothing where labels are codes.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from indexer.encoders.protocol import Vectors

_Numbers = NDArray[np.intp]

_ROWS_AT_ONCE = 2000
_EXPECTED_WRONG = 0.1  # The fit ignores about this share of labels, rather than bend to them.
_TEXT_WEIGHTS = (0, 0.25, 0.5, 1, 1.5)  # Of the encoder's own scale.
_PHOTO_WEIGHTS = (0, 2, 5, 10, 20, 40)
_LEAST_ODDS = 2.0


@dataclass(frozen=True)
class Doubt:
    row: int
    likelier: int
    """A label that the photo does not have."""

    log_odds: float
    """Of that label over the row's own."""


@dataclass(frozen=True)
class _Votes:
    """For some rows, and every label."""

    rows: _Numbers
    of_texts: Vectors
    of_photos: Vectors
    own: _Numbers
    held: NDArray[np.bool_]
    """Whether the row's photo has the label, in any row."""

    def logits(self, text_weight: float, photo_weight: float) -> Vectors:
        return text_weight * self.of_texts + photo_weight * self.of_photos

    def likelihood(self, weights: tuple[float, float]) -> float:
        logits = self.logits(*weights)
        odds = np.exp(logits - logits.max(1, keepdims=True))
        right = (odds * self.held).sum(1) / odds.sum(1)
        return float(np.log((1 - _EXPECTED_WRONG) * right + _EXPECTED_WRONG / odds.shape[1]).sum())


def doubts(
    pictures: Vectors, texts: Vectors, scale: float, photos: _Numbers, labels: _Numbers
) -> list[Doubt]:
    """Row n says that `pictures[photos[n]]` shows `texts[labels[n]]`. The most doubtful first."""
    found: list[Doubt] = []
    for _ in range(2):  # The second time, the first one's suspects are out of the means.
        trusted = np.ones(len(labels), bool)
        trusted[[doubt.row for doubt in found]] = False
        found, weights = [], None
        for votes in _votes(pictures, texts * scale, photos, labels, trusted):
            weights = weights or max(product(_TEXT_WEIGHTS, _PHOTO_WEIGHTS), key=votes.likelihood)
            logits = votes.logits(*weights)
            others = np.where(votes.held, -np.inf, logits)
            margins = others.max(1) - logits[np.arange(len(logits)), votes.own]
            found += (
                Doubt(int(votes.rows[n]), int(others[n].argmax()), float(margins[n]))
                for n in np.flatnonzero(margins > np.log(_LEAST_ODDS))
            )
    return sorted(found, key=lambda doubt: (-doubt.log_odds, doubt.row))


def _votes(
    pictures: Vectors,
    texts: Vectors,
    photos: _Numbers,
    labels: _Numbers,
    trusted: NDArray[np.bool_],
) -> Iterator[_Votes]:
    """In random batches, so that the first is a fair sample to fit on."""
    centred = _normalised(pictures - pictures.mean(0))
    sums = np.zeros_like(texts)
    np.add.at(sums, labels[trusted], centred[photos[trusted]])
    counts = np.bincount(labels[trusted], minlength=len(texts))
    means = _normalised(sums)
    order = np.random.default_rng(0).permutation(len(labels))
    for rows in np.split(order, range(_ROWS_AT_ONCE, len(order), _ROWS_AT_ONCE)):
        own, vectors = labels[rows], centred[photos[rows]]
        held = np.zeros((len(rows), len(texts)), bool)
        distinct, places = np.unique(photos[rows], return_inverse=True)
        theirs = np.isin(photos, distinct)
        held[distinct.searchsorted(photos[theirs]), labels[theirs]] = True
        held = held[places]

        of_photos = np.where(held, 0, vectors @ means.T)
        without_itself = _normalised(sums[own] - vectors * trusted[rows, np.newaxis])
        of_photos[np.arange(len(rows)), own] = (vectors * without_itself).sum(1)
        of_photos[counts[own] - trusted[rows] == 0] = 0  # No other photo can speak for its label.
        yield _Votes(rows, pictures[photos[rows]] @ texts.T, of_photos, own, held)


def _normalised(vectors: Vectors) -> Vectors:
    """Unit vectors, except that zero stays zero."""
    scaled: Vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-6)
    return scaled
