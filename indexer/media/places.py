"""Names for a position, offline: the country from boundaries, and the nearest town within it."""

import math
from functools import lru_cache

import numpy as np

from indexer.media.gazetteer import all_regions, all_towns
from indexer.media.time_zones import countries_at

EARTH_KM = 6371.0
_NEAR_A_TOWN_KM = 50
_NEAR_A_REGION_KM = 250
# A city is one point, and its own quarters are often nearer. At this density it reaches 7 km from
# the middle of Lisbon, and 31 km from that of London.
_PEOPLE_A_SQUARE_KM = 3000
_IN_A_QUARTER_KM = 2


def point_at(latitude: float, longitude: float) -> tuple[float, float, float]:
    """On a sphere of radius 1, where distances need no care for the poles or the date line."""
    north, east = math.radians(latitude), math.radians(longitude)
    return math.cos(north) * math.cos(east), math.cos(north) * math.sin(east), math.sin(north)


@lru_cache(4096)
def place_at(latitude: float, longitude: float) -> tuple[str, ...]:
    """The nearest town, the city that it is part of, the region and the country, where known."""
    towns, countries = all_towns(), countries_at(latitude, longitude)
    for reach in (_NEAR_A_TOWN_KM, _NEAR_A_REGION_KM):
        band = math.degrees(reach / EARTH_KM)
        south, north = np.searchsorted(towns.latitudes, [latitude - band, latitude + band])
        cosines = np.einsum("ij,j->i", towns.points[south:north], point_at(latitude, longitude))
        km = EARTH_KM * np.sqrt(np.maximum(0, 2 - 2 * cosines))
        near = south + np.flatnonzero(km <= reach)
        if countries:
            near = near[np.isin(towns.country_codes[near], countries)]
        if len(near):
            break
    else:
        return _country_named(countries[0]) if countries else ()
    km = km[near - south]
    nearest = near[km.argmin()]
    region = all_regions()[towns.regions[nearest]]
    names = [region.name, region.country]
    if reach == _NEAR_A_TOWN_KM:
        covers = km**2 * math.pi * _PEOPLE_A_SQUARE_KM <= towns.people[near]
        people = towns.people[near] * covers * (towns.regions[near] == towns.regions[nearest])
        city = near[people.argmax()] if people.max() > towns.people[nearest] else nearest
        quarter = nearest if km.min() <= _IN_A_QUARTER_KM else city
        names = [towns.names[quarter], towns.names[city], *names]
    # A repeated name keeps its last position, so that the country always comes last.
    return tuple(reversed(dict.fromkeys(filter(None, reversed(names)))))


def _country_named(code: str) -> tuple[str, ...]:
    names = (region.country for region in all_regions() if region.country_code == code)
    return tuple(filter(None, [next(names, "")]))
