"""The verdict on two thumbnails. In doubt between a copy and a similar picture, it is similar."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal

import numpy as np

from indexer.analysers.duplicates.alignment import (
    overlay,
    point_placement,
    refined,
    whole_frame_placement,
)
from indexer.analysers.duplicates.framing import is_framed, lies_inside, share_of, tilt_of
from indexer.analysers.duplicates.residual import Residual, residual_of
from indexer.analysers.duplicates.scenes import scene_kind
from indexer.analysers.duplicates.sketch import Array, Sketch
from indexer.analysers.duplicates.watermarks import is_marked

# Tuned on the photos of benchmarks/duplicates.py; docs/benchmarks.md says on which of them.
_LEAST_CORRELATION = 0.9
_MOST_LOCAL_CHANGE = 5.0
_MOST_DRIFT = 0.15
_LEAST_TEXTURE = 0.03
_LEAST_CROP = 0.4
_VISIBLE_BLUR = 0.7
VISIBLE_RECOLOURING = 1.8
_SAME_FRAME = 0.008


class Difference(StrEnum):
    CROPPED = "cropped"
    UNCROPPED = "uncropped"
    FRAMED = "framed"
    UNFRAMED = "unframed"
    STRAIGHTENED = "straightened"
    TURNED = "turned"
    MIRRORED = "mirrored"
    STRETCHED = "stretched"
    RECOLOURED = "recoloured"
    BLURRED = "blurred"
    SHARPER = "sharper"
    SMALLER = "smaller"
    LARGER = "larger"
    CONVERTED = "converted"
    LOCAL_CHANGE = "changed in part"
    PERHAPS_RETOUCHED = "perhaps retouched"


_OPPOSITES = {
    Difference.CROPPED: Difference.UNCROPPED,
    Difference.FRAMED: Difference.UNFRAMED,
    Difference.BLURRED: Difference.SHARPER,
    Difference.SMALLER: Difference.LARGER,
}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}


@dataclass(frozen=True)
class Verdict:
    kind: Literal["copy", "similar", "doubtful", "unrelated"]
    """A doubtful pair is similar only if few other photos are as near."""

    differences: tuple[Difference, ...] = ()
    """How the first picture differs from the second."""

    confirmed: bool = False
    """Whether the files themselves were compared, and not only their thumbnails."""

    enlargement: int = 0
    """How sure it is that the first is only a bigger export of the second; see `enlargement_of`."""

    @property
    def same_picture(self) -> bool:
        """Whether they are one exposure, even if one has a watermark or was retouched."""
        return self.kind == "copy" or Difference.LOCAL_CHANGE in self.differences

    def reversed(self) -> "Verdict":
        differences = tuple(_OPPOSITES.get(change, change) for change in self.differences)
        return replace(self, differences=differences, enlargement=-self.enlargement)


def judge(a: Sketch, b: Sketch, cosine: float) -> Verdict:
    """`cosine` is that of the two photos' vectors. It never makes a copy."""
    whole = whole_frame_placement(a, b)
    verdict = None if whole is None else _judge_placed(a.pixels, b.pixels, whole)
    if verdict and verdict.kind == "copy":
        return verdict
    placement, points = point_placement(a, b)
    if placement is not None and not (verdict and _near(placement, whole)):
        verdict = _judge_placed(a.pixels, b.pixels, placement, refine=True) or verdict
    return verdict or Verdict(scene_kind(a, b, cosine, points))


def _near(placement: Array, other: Array | None) -> bool:
    return other is not None and np.allclose(placement, other, atol=0.002)


def _judge_placed(a: Array, b: Array, placement: Array, refine: bool = False) -> Verdict | None:
    """A verdict if one picture lies inside the other and they are alike there."""
    if share_of(placement) <= 1:
        return _judge_inside(a, b, placement, refine)
    verdict = _judge_inside(b, a, np.linalg.inv(placement), refine)
    return verdict and verdict.reversed()


def _judge_inside(inner: Array, outer: Array, placement: Array, refine: bool) -> Verdict | None:
    if not (lies_inside(inner, placement) or _tilted_within(inner, outer, placement)):
        return None
    by_points = placement  # A mark can mislead the refining too.
    if refine:
        placement = refined(inner, outer, placement)
    framed = is_framed(outer, placement)
    if share_of(placement) < _LEAST_CROP and not framed:
        return None  # So small a part could as well be another shot, zoomed in.
    residual = residual_of(both := overlay(inner, outer, placement))
    if residual is None:
        return None
    changed_in_part = Verdict("similar", (Difference.LOCAL_CHANGE,))
    # A badge or a watermark can spoil the measures of the whole, or pass for a change of colours.
    if residual.correlation < _LEAST_CORRELATION or residual.drift > _MOST_DRIFT:
        marked = is_marked(both) or (refine and is_marked(overlay(inner, outer, by_points)))
        return changed_in_part if marked else None
    if residual.textured < _LEAST_TEXTURE:
        return Verdict("similar")
    if residual.local_change > _MOST_LOCAL_CHANGE or (
        residual.recolouring > VISIBLE_RECOLOURING and is_marked(both, same_colours=True)
    ):
        return changed_in_part
    return Verdict("copy", _differences(inner, outer, placement, framed, residual))


def _tilted_within(inner: Array, outer: Array, placement: Array) -> bool:
    """A tilt that keeps the picture's size leaves either one a little larger than the other."""
    return share_of(placement) > 0.95 and lies_inside(outer, np.linalg.inv(placement))


def _differences(
    inner: Array, outer: Array, placement: Array, framed: bool, residual: Residual
) -> tuple[Difference, ...]:
    mirrored = np.linalg.det(placement) < 0
    sideways = abs(placement[0, 1] * placement[1, 0]) > abs(placement[0, 0] * placement[1, 1])
    whole = np.abs(placement - placement.round()).max() < _SAME_FRAME
    tilted = not whole and abs(tilt_of(outer, placement)) >= 0.3
    shape = (
        inner.shape[1] / inner.shape[0] * (outer.shape[0] / outer.shape[1]) ** (1 - 2 * sideways)
    )
    present = {
        Difference.UNFRAMED: framed and not whole,
        Difference.CROPPED: not (framed or whole) and (share_of(placement) < 0.97 or not tilted),
        Difference.STRAIGHTENED: tilted,
        Difference.TURNED: sideways or (not mirrored and placement[0, 0] < 0),
        Difference.MIRRORED: mirrored,
        Difference.STRETCHED: whole and abs(np.log(shape)) > 0.02,
        Difference.RECOLOURED: residual.recolouring > VISIBLE_RECOLOURING,
        Difference.BLURRED: residual.blur > _VISIBLE_BLUR,
        Difference.SHARPER: residual.blur < -_VISIBLE_BLUR,
    }
    return tuple(difference for difference, there in present.items() if there)
