"""Whether one picture lies inside the other. Two views that only overlap are two shots."""

import cv2
import numpy as np

from indexer.analysers.duplicates.alignment import footprint
from indexer.analysers.duplicates.sketch import Array, grey

_SLACK = 0.012  # Of the area, for the error of a placement.
_FLAT = 6  # Levels from a fill colour, for JPEG's ringing.


def lies_inside(inner: Array, placement: Array) -> bool:
    """Whether all of a picture is in the other, but for the plain corners that tilting leaves."""
    covered = footprint(inner, placement)
    if covered.mean() > 1 - _SLACK:
        return True
    if covered.mean() < 0.6 or abs(tilt_of(inner, placement)) < 0.3:
        return False
    rest = grey(inner)[cv2.dilate(covered, np.ones((7, 7), np.uint8)) == 0].astype(int)
    return not len(rest) or bool((np.abs(rest - np.median(rest)) <= _FLAT).mean() > 0.97)


def tilt_of(inner: Array, placement: Array) -> float:
    """Degrees from the nearest quarter turn, from -45 to 45."""
    (across, down), _ = np.linalg.inv(placement)[:2, :2].T * (inner.shape[1], inner.shape[0])
    return float((np.degrees(np.arctan2(down, across)) + 45) % 90 - 45)


def share_of(placement: Array) -> float:
    """The area of the first picture, as a share of the second's."""
    return float(abs(np.linalg.det(placement)))


def is_framed(outer: Array, placement: Array) -> bool:
    """Whether the outer picture sets the inner one in a surround, as a screenshot or border does.

    Around a crop the scene goes on. Around a framed picture the colour jumps, to a plain one.
    """
    inside = footprint(outer, np.linalg.inv(placement))
    near, far = (cv2.dilate(inside, np.ones((side, side), np.uint8)) for side in (5, 9))
    ring = far > near
    if ring.sum() < 50:
        return False
    light = grey(outer).astype(np.float32)
    core = cv2.erode(inside, np.ones((3, 3), np.uint8)).astype(np.float32)
    beside = cv2.blur(light * core, (15, 15))[ring] / (cv2.blur(core, (15, 15))[ring] + 1e-6)
    plain = np.abs(light[ring] - np.median(light[ring])) <= _FLAT
    return bool(plain.mean() > 0.7 and (np.abs(light[ring] - beside)[plain] > 12).mean() > 0.4)
