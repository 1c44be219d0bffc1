import pytest

from indexer.media.places import place_at


@pytest.mark.parametrize(
    ("position", "ending"),
    [
        ((38.6916, -9.216), ("Lisbon", "Portugal")),
        ((48.858, 2.294), ("Paris", "Île-de-France", "France")),
        ((51.5, -0.12), ("London", "England", "United Kingdom")),
        ((-33.857, 151.215), ("Sydney", "New South Wales", "Australia")),
        ((37.56, 126.97), ("Seoul", "South Korea")),
        ((-16.8, -179.99), ("Fiji",)),
    ],
)
def test_a_position_gets_its_city_and_country_though_a_quarter_is_nearer(position, ending):
    assert place_at(*position)[-len(ending) :] == ending


@pytest.mark.parametrize(
    ("position", "country"),
    [
        ((48.86, -113.436), "United States"),  # The nearest town is in Alberta.
        ((46.6013, 10.4229), "Switzerland"),
        ((32.545, -116.8), "Mexico"),
        ((21.03, 105.85), "Vietnam"),  # In Thailand's time zone.
        ((42.66, 21.16), "Kosovo"),
        ((74, -42), "Greenland"),  # No town is near.
    ],
)
def test_the_country_comes_from_its_borders(position, country):
    assert place_at(*position)[-1] == country


def test_the_open_sea_has_no_name_and_a_desert_no_town():
    assert (place_at(0, -30), place_at(90, 0)) == ((), ())
    assert place_at(-24.5, 130) == ("Northern Territory", "Australia")
