"""Reads the two archives in `data`, which `tools/build_gazetteer.py` makes.

Towns of 1,000 people or more and their names are from GeoNames (CC BY 4.0), countries' names from
Unicode's CLDR (Unicode License), and regions' names from Debian's iso-codes (LGPL 2.1).
"""

import io
import json
import zipfile
from bisect import bisect_right
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

TOWNS_FILE = Path(__file__).parent / "data" / "towns.zip"
NAMES_FILE = TOWNS_FILE.with_name("local_names.zip")
UNITS_A_DEGREE = 10_000


class Region(NamedTuple):
    name: str
    country_code: str
    country: str


@dataclass(frozen=True)
class Towns:
    """From south to north."""

    latitudes: NDArray[np.float64]
    points: NDArray[np.float64]
    """On a sphere of radius 1."""
    people: NDArray[np.int32]
    regions: NDArray[np.int32]
    """Indexes into `all_regions()`."""
    country_codes: NDArray[np.str_]
    names: list[str]


@cache
def all_regions() -> list[Region]:
    return [Region(*row) for row in json.loads(_archive(TOWNS_FILE).read("regions.json"))]


@cache
def all_towns() -> Towns:
    steps_north, longitudes, people, regions = np.load(
        io.BytesIO(_archive(TOWNS_FILE).read("towns.npy"))
    )
    latitudes = steps_north.cumsum()
    north, east = np.radians(np.array([latitudes, longitudes]) / UNITS_A_DEGREE)
    points = [np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]
    return Towns(
        latitudes=latitudes / UNITS_A_DEGREE,
        points=np.stack(points, axis=1),
        people=people,
        regions=regions,
        country_codes=np.array([region.country_code for region in all_regions()])[regions],
        names=_archive(TOWNS_FILE).read("towns.txt").decode().split("\n"),
    )


def places_also_called(key: str) -> list[str]:
    """The places that have this folded name beside their main one, each as name plus country."""
    page = _page(max(0, bisect_right(_first_keys(), key) - 1))
    return page.partition(f"\n{key}\t".encode())[2].partition(b"\n")[0].decode().split()


@cache
def _first_keys() -> list[str]:
    """Names are sorted and cut into pages, so that a lookup unpacks one small page."""
    return _archive(NAMES_FILE).read("first.txt").decode().split("\n")


@lru_cache(128)
def _page(number: int) -> bytes:
    return b"\n" + _archive(NAMES_FILE).read(f"{number}.txt")


@cache
def _archive(path: Path) -> zipfile.ZipFile:
    return zipfile.ZipFile(path)
