"""How coarsely a JPEG was saved, from the tables in its header."""

from contextlib import suppress

import numpy as np
from numpy.typing import NDArray
from PIL import JpegImagePlugin

_STANDARD_TABLE_SUM = 3688  # Of the standard's table for light, which libjpeg calls quality 50.


def quality_of(path: str) -> int | None:
    """The nearest quality on libjpeg's scale of 1 to 100. None if the file is no JPEG."""
    if not (tables := _tables(path)):
        return None
    percent = 100 * sum(tables[0]) / _STANDARD_TABLE_SUM
    return max(1, round(100 - percent / 2 if percent <= 100 else 5000 / percent))


def flat_block_steps(path: str) -> NDArray[np.float64]:
    """The levels to which a flat block's light and two colours were rounded; 0 in other formats."""
    tables = _tables(path) or [[0]]
    return np.array([table[0] / 8 for table in (tables[0], tables[-1], tables[-1])])


def _tables(path: str) -> list[list[int]]:
    with suppress(SyntaxError, OSError), JpegImagePlugin.JpegImageFile(path) as image:
        return [table for _, table in sorted(image.quantization.items())]
    return []
