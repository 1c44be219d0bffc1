"""Whether two pictures that are not copies show one scene.

A high cosine says only that they show the same kind of thing: any two skiers, any two elephants.
One scene also has points that agree on a view, or at least the same colours in the same amounts.
"""

from typing import Literal, NamedTuple

from indexer.analysers.duplicates.sketch import Sketch


class _Evidence(NamedTuple):
    points: int
    cosine: float
    colours: float


# The least of each that together suffice. Tuned on `scenes`, against the other photo sets.
_ENOUGH = (
    _Evidence(points=20, cosine=0.78, colours=0),
    _Evidence(points=9, cosine=0.9, colours=0),
    _Evidence(points=9, cosine=0.8, colours=0.6),
    _Evidence(points=5, cosine=0.88, colours=0.7),
    _Evidence(points=0, cosine=0.95, colours=0.75),
)
_DOUBTFUL = _Evidence(points=0, cosine=0.93, colours=0.6)


def scene_kind(
    a: Sketch, b: Sketch, cosine: float, points: int
) -> Literal["similar", "doubtful", "unrelated"]:
    """`points` is how many matching points agree on one placement."""

    def has(least: _Evidence) -> bool:
        if points < least.points or cosine < least.cosine:
            return False  # Before the colours, for which both thumbnails must be decoded.
        return float(a.colours @ b.colours) >= least.colours

    if any(map(has, _ENOUGH)):
        return "similar"
    return "doubtful" if has(_DOUBTFUL) else "unrelated"
