"""Chooses the frames that stand for a video: one for each shot, and more where a shot moves on."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image

PROBE_SIDE = 64

# Distances and contrasts are in levels of 255. They are checked by benchmarks/videos.py.
_BLANK_CONTRAST = 24
_FADE_SECONDS = 2.1
_FADED_CONTRAST = 0.7
_LEAST_CHANGE = 10
_LEAST_CUT = 6
_OTHER_COLOURS = 0.4
_SAME_LAYOUT = 0.75
_SHORTEST_SECONDS = 0.8
_SETTLING_SECONDS = 1.1
_SECONDS_IN_A_SHOT = 3.9
_REMEMBERED = 32


@dataclass(frozen=True)
class Probe:
    time: float
    small: Image.Image
    """In RGB, squashed to `PROBE_SIDE`."""
    picture: Callable[[int], Image.Image]
    """Gives the upright sRGB picture within a square of this side."""

    @cached_property
    def cells(self) -> NDArray[np.float32]:
        """The mean colours of a 16 x 16 grid."""
        return np.asarray(self.small.reduce(4), np.float32).reshape(-1, 3)

    @cached_property
    def contrast(self) -> float:
        """From the darkest spot to the brightest, so that a few lights at night count."""
        return float(np.ptp(np.asarray(self.small).reshape(-1, 3), axis=0).max())

    @cached_property
    def colours(self) -> NDArray[np.float64]:
        """The share of the picture in each of 64 colours."""
        bins = (np.asarray(self.small) >> 6).reshape(-1, 3) @ (1, 4, 16)
        return np.bincount(bins, minlength=64) / len(bins)


def choose(probes: Iterable[Probe]) -> Iterator[Probe]:
    """After a change it waits a moment, so that it takes the new shot and not the transition."""
    chosen: deque[NDArray[np.float32]] = deque(maxlen=_REMEMBERED)
    best, since = None, -_SECONDS_IN_A_SHOT
    for probe, is_cut in _with_cuts(_without_fades(probes)):
        waited = probe.time - since
        if best and (waited > _SETTLING_SECONDS or (is_cut and waited > _SHORTEST_SECONDS)):
            chosen.append(best.cells)
            yield best
            best = None
        if best:
            is_as_new = _novelty(probe, chosen) >= 0.9 * _novelty(best, chosen)
            best = probe if is_as_new else best
        elif (is_cut or waited >= _SECONDS_IN_A_SHOT) and _novelty(probe, chosen) >= _LEAST_CHANGE:
            best, since = probe, probe.time
    if best:
        yield best


def _novelty(probe: Probe, chosen: Iterable[NDArray[np.float32]]) -> float:
    """How far its most changed twentieth is from the nearest frame that was chosen."""
    changes = (np.sort(np.abs(probe.cells - cells).max(axis=1))[-12:].mean() for cells in chosen)
    return float(min(changes, default=255))


def _with_cuts(probes: Iterable[Probe]) -> Iterator[tuple[Probe, bool]]:
    """A cut is a change far greater than the motion before it, or one to an unlike picture."""
    previous, motion = None, 0.0
    for probe in probes:
        is_cut = previous is None
        if previous:
            change = float(np.abs(probe.cells - previous.cells).mean())
            recoloured = np.abs(probe.colours - previous.colours).sum() / 2 > _OTHER_COLOURS
            is_unlike = _correlation(probe, previous) < _SAME_LAYOUT or bool(recoloured)
            is_cut = change > max(_LEAST_CUT, 2 * motion) or (change > 3 * _LEAST_CUT and is_unlike)
            motion = change
        previous = probe
        yield probe, is_cut


def _without_fades(probes: Iterable[Probe]) -> Iterator[Probe]:
    """Without blank frames, and those that a frame nearby shows much more clearly."""
    behind: deque[Probe] = deque()
    ahead: deque[Probe] = deque()

    def release() -> Iterator[Probe]:
        probe = ahead.popleft()
        while behind and probe.time - behind[0].time > _FADE_SECONDS:
            behind.popleft()
        if not any(_is_faded_from(probe, other) for other in (*behind, *ahead)):
            yield probe
        behind.append(probe)

    for probe in probes:
        while ahead and probe.time - ahead[0].time > _FADE_SECONDS:
            yield from release()
        if probe.contrast >= _BLANK_CONTRAST:
            ahead.append(probe)
    while ahead:
        yield from release()


def _is_faded_from(probe: Probe, other: Probe) -> bool:
    is_duller = probe.contrast < _FADED_CONTRAST * other.contrast
    return is_duller and _correlation(probe, other) > _SAME_LAYOUT


def _correlation(first: Probe, second: Probe) -> float:
    a, b = ((probe.cells - probe.cells.mean(axis=0)).ravel() for probe in (first, second))
    return float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-6))
