import json
from datetime import datetime

import pytest

from indexer.media.embedded_facts import Facts
from indexer.media.fact_precedence import resolve_facts
from indexer.media.preparation import prepare
from indexer.media.sidecars import hints_for, sidecars_among
from tests.support.samples import save

XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:exif="http://ns.adobe.com/exif/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/"
 exif:DateTimeOriginal="1987-07-04T23:30:00-07:00" exif:GPSLatitude="38,42.6N">
<exif:GPSLongitude>9,9,0W</exif:GPSLongitude>
<dc:subject><rdf:Bag><rdf:li>Grandma</rdf:li></rdf:Bag></dc:subject>
</rdf:Description></rdf:RDF></x:xmpmeta>"""


def shown(tmp_path, name="a.jpg", own=None, **sidecars):
    for suffix, text in sidecars.items():
        (tmp_path / f"a.{suffix}").write_text(text)
    hints = hints_for(name, [str(tmp_path / f"a.{suffix}") for suffix in sidecars])
    return resolve_facts(
        Facts("JPEG", 1, 1, own, None, None, None), [json.loads(json.dumps(hints))]
    )


@pytest.mark.parametrize(
    ("name", "taken"),
    [
        ("IMG-20200314-WA0001.jpg", "2020-03-14"),
        ("PXL_20210102_030405678.MP.jpg", "2021-01-02 03:04:05"),
        ("Screenshot 2019-05-21 at 10.45.52.png", "2019-05-21 10:45:52"),
        ("telegram_2020-01-30_09-57-18.jpg", "2020-01-30 09:57:18"),
        ("2020110112_7a3c.jpg", None),
        ("a3f20200314c.jpg", None),
        ("IMG_20201345.jpg", None),
    ],
)
def test_a_date_comes_from_a_name_only_when_it_is_one(tmp_path, name, taken):
    assert shown(tmp_path, name).taken_at == (taken and datetime.fromisoformat(taken))


def test_xmp_gives_local_time_and_position_from_inside_or_beside(tmp_path):
    inside = prepare(str(save("chelsea", tmp_path / "b.jpg", xmp=XMP.encode()))).facts
    for it in (inside, shown(tmp_path, own=datetime(2020, 1, 1), xmp=XMP)):
        assert (it.taken_at, it.latitude, it.longitude) == (
            datetime(1987, 7, 4, 23, 30),
            38.71,
            -9.15,
        )
        assert it.words == ("Grandma",)


def test_takeouts_utc_gives_way_to_the_local_time_of_the_same_moment(tmp_path):
    about = {
        "photoTakenTime": {"timestamp": "1584187200"},
        "geoData": {"latitude": 0, "longitude": 0},
    }
    takeout = json.dumps(about | {"geoDataExif": {"latitude": 1.5, "longitude": 2.5}})
    noon, local = datetime(2020, 3, 14, 12), datetime(2020, 3, 14, 21)
    assert (shown(tmp_path, json=takeout).taken_at, shown(tmp_path, json=takeout).latitude) == (
        noon,
        1.5,
    )
    assert shown(tmp_path, own=local, json=takeout).taken_at == local
    assert shown(tmp_path, own=datetime(2000, 1, 1), json=takeout).taken_at == noon


@pytest.mark.parametrize("text", ["", "[1]", '{"photoTakenTime": 3, "people": 4}', "<a><b>"])
def test_a_broken_sidecar_costs_nothing(tmp_path, text):
    own = datetime(2020, 1, 1)
    assert shown(tmp_path, own=own, json=text, xmp=text).taken_at == own


@pytest.mark.parametrize(
    ("photo", "sidecar"),
    [
        ("IMG.CR2", "img.xmp"),
        ("IMG.jpg", "img.jpg.supplemental-metadata.json"),
        ("IMG(1).jpg", "img.jpg(1).json"),
        ("IMG-edited.jpg", "img.jpg.json"),
        ("PXL_20210102_030405678.MP.jpg", "pxl_20210102_030405678.mp.jpg.supplemental-met.json"),
    ],
)
def test_a_sidecar_is_found_under_the_names_that_tools_give_it(photo, sidecar):
    assert sidecars_among(photo, {sidecar: "ours", "other.jpg.json": "not"}) == ["ours"]
