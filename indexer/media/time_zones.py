"""The time zone of a position, from OpenStreetMap's boundaries, and what follows from it."""

from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

# The zones that the boundaries draw over a second country.
_ALSO_IN = {"Asia/Bangkok": "VN", "Europe/Belgrade": "XK"}


def zone_at(latitude: float, longitude: float) -> str:
    """At sea it is a nautical zone, such as `Etc/GMT+2`."""
    import tzfpy  # Here, because its boundaries take 35 MB that many libraries never need.

    return tzfpy.get_tz(longitude, latitude)


def countries_at(latitude: float, longitude: float) -> list[str]:
    """The ISO code of the country that a position is in; of two for a few zones; none at sea."""
    zone = zone_at(latitude, longitude)
    return [code for code in (_countries_by_zone().get(zone), _ALSO_IN.get(zone)) if code]


def local_time_at(utc: datetime, latitude: float, longitude: float) -> datetime | None:
    """What clocks showed there at that moment. Neither time carries a zone."""
    with suppress(ZoneInfoNotFoundError, ValueError):
        zone = ZoneInfo(zone_at(latitude, longitude))
        return utc.replace(tzinfo=UTC).astimezone(zone).replace(tzinfo=None)
    return None


@cache
def _countries_by_zone() -> dict[str, str]:
    lines = (files("tzdata") / "zoneinfo" / "zone.tab").read_text(encoding="utf-8").splitlines()
    return {line.split("\t")[2]: line[:2] for line in lines if not line.startswith("#")}
