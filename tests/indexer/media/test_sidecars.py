import json
from datetime import datetime

import pytest

from indexer.media.embedded_facts import Facts
from indexer.media.fact_precedence import resolve_facts
from indexer.media.preparation import prepare
from indexer.media.sidecars import hints_for, sidecars_among
from service.search.requests import TextSearch
from service.search.searches import search_by_text
from tests.support.running import index
from tests.support.samples import save

XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:exif="http://ns.adobe.com/exif/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/"
 exif:DateTimeOriginal="1987-07-04T23:30:00-07:00" exif:GPSLatitude="38,42.6N">
<exif:GPSLongitude>9,9,0W</exif:GPSLongitude>
<dc:subject><rdf:Bag><rdf:li>Grandma</rdf:li></rdf:Bag></dc:subject>
</rdf:Description></rdf:RDF></x:xmpmeta>"""


def shown(tmp_path, name="a.jpg", own=None, offset=None, **sidecars):
    for suffix, text in sidecars.items():
        (tmp_path / f"a.{suffix}").write_text(text)
    hints = hints_for(name, [str(tmp_path / f"a.{suffix}") for suffix in sidecars])
    return resolve_facts(
        Facts("JPEG", 1, 1, own, None, None, None, utc_offset=offset),
        [json.loads(json.dumps(hints))],
    )


def takeout(timestamp, latitude=0, longitude=0):
    position = {"latitude": latitude, "longitude": longitude}
    return json.dumps({"photoTakenTime": {"timestamp": str(timestamp)}, "geoData": position})


@pytest.mark.parametrize(
    ("options", "taken"),
    [
        ({"json": takeout(1577854800, 34.05, -118.24)}, "2019-12-31 21:00"),
        ({"json": takeout(1593579600, 34.05, -118.24)}, "2020-06-30 22:00"),  # Summer time.
        ({"json": takeout(1577854800), "offset": 330}, "2020-01-01 10:30"),
        ({"json": takeout(1577854800, 34.05, -118.24), "offset": 330}, "2019-12-31 21:00"),
        ({"json": takeout(1577854800)}, "2020-01-01 05:00"),
        ({"json": takeout(1577854800), "name": "IMG-20191231-WA0001.jpg"}, "2019-12-31"),
        (
            {"json": takeout(0, 35.7, 139.7), "name": "PXL_20200101_200000123.jpg"},
            "2020-01-02 05:00",
        ),
        ({"xmp": XMP.replace("-07:00", "Z")}, "1987-07-05 00:30"),
    ],
)
def test_a_time_in_utc_becomes_local_by_the_position_or_else_the_offset(tmp_path, options, taken):
    assert shown(tmp_path, **options).taken_at == datetime.fromisoformat(taken)


@pytest.mark.parametrize(
    ("latitude", "longitude"),
    [
        ('"33.5" e:GPSLatitudeRef="S"', '"70.25" e:GPSLongitudeRef="W"'),
        ('"-33.5" e:GPSLatitudeRef="S"', '"-70.25"'),
        ('"33,30S"', '"70,15,0W" e:GPSLongitudeRef="West"'),
        ('"33/1 30/1 0/1" e:GPSLatitudeRef="S"', '"70.25 W"'),
    ],
)
def test_a_position_is_read_as_each_tool_writes_it(tmp_path, latitude, longitude):
    xmp = f'<a xmlns:e="exif" e:GPSLatitude={latitude} e:GPSLongitude={longitude}/>'
    facts = shown(tmp_path, xmp=xmp)
    assert (facts.latitude, facts.longitude) == (-33.5, -70.25)


def test_a_date_known_only_in_part_keeps_its_precision(tmp_path):
    xmp = XMP.replace("1987-07-04T23:30:00-07:00", "1987-07")
    inside = prepare(str(save("chelsea", tmp_path / "b.jpg", xmp=xmp.encode()))).facts
    for facts in (resolve_facts(inside, []), shown(tmp_path, xmp=xmp)):
        assert (facts.taken_at, facts.taken_precision) == (datetime(1987, 7, 1), "month")


def test_directories_date_a_photo_last_and_only_from_the_folder_down(quick, tmp_path):
    folder = tmp_path / "2021" / "Scans"
    save("chelsea", folder / "1998" / "07 Holiday" / "a.jpg")
    save("coffee", folder / "1998" / "IMG-20200314-WA0001.jpg")
    save("rocket", folder / "a.jpg")
    index(quick, folder)
    found = search_by_text(quick, TextSearch()).results
    assert [(photo.taken_at, photo.taken_precision) for photo in found] == [
        (datetime(2020, 3, 14), "day"),
        (datetime(1998, 7, 1), "month"),
        (None, None),
    ]
    assert len(search_by_text(quick, TextSearch(taken_to="1999-01-01")).results) == 1


def test_xmp_gives_local_time_and_position_from_inside_or_beside(tmp_path):
    inside = prepare(str(save("chelsea", tmp_path / "b.jpg", xmp=XMP.encode()))).facts
    for facts in (inside, shown(tmp_path, own=datetime(2020, 1, 1), xmp=XMP)):
        assert (facts.taken_at, facts.latitude, facts.longitude) == (
            datetime(1987, 7, 4, 23, 30),
            38.71,
            -9.15,
        )
        assert facts.words == ("Grandma",)


def test_takeouts_utc_gives_way_to_the_local_time_of_the_same_moment(tmp_path):
    noon, local = takeout(1584187200), datetime(2020, 3, 14, 21)
    assert shown(tmp_path, own=local, json=noon).taken_at == local
    assert shown(tmp_path, own=datetime(2000, 1, 1), json=noon).taken_at == local.replace(hour=12)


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
        ("IMG(2)-edited.jpg", "img.jpg(2).json"),
        ("IMG-edited.jpg", "img.jpg.json"),
        ("IMG-bearbeitet(1).jpg", "img.jpg.supplemental-metadata(1).json"),
        ("IMG-modifie\u0301.jpg", "img.heic.json"),
        ("IMG-編集済み.jpg", "img.jpg.json"),
        ("IMG.MP4", "img.heic.json"),
        ("PXL_20210102_030405678.MP.jpg", "pxl_20210102_030405678.mp.jpg.supplemental-met.json"),
    ],
)
def test_a_sidecar_is_found_under_the_names_that_tools_give_it(photo, sidecar):
    assert sidecars_among(photo, {sidecar: "ours", "other.jpg.json": "not"}) == ["ours"]
