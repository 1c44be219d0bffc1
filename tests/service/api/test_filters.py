"""Filters, composed queries and the end of the matches, on real files and the real model."""

import base64
import shutil
from collections import Counter
from pathlib import Path

import pytest
from PIL import ExifTags, Image, ImageEnhance

from indexer.library import Library
from service.settings import Settings
from tests.support.running import answer, index, refusal, serving, wait_until_idle
from tests.support.samples import CAPTIONS, photo, save

XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF
xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description
xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:subject><rdf:Bag><rdf:li>{}</rdf:li></rdf:Bag>
</dc:subject></rdf:Description></rdf:RDF></x:xmpmeta>"""


def tags(taken, model, north=None, west=None, caption=None):
    exif = Image.Exif()
    exif[ExifTags.Base.Model] = model
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
    if caption:
        exif[ExifTags.Base.ImageDescription] = caption
    if north:
        exif.get_ifd(ExifTags.IFD.GPSInfo).update(
            {1: "N", 2: (north, 0, 0), 3: "W", 4: (west, 0, 0)}
        )
    return exif


@pytest.fixture(scope="module")
def trips(tmp_path_factory, database):
    root = tmp_path_factory.mktemp("secret") / "Trips"
    lisbon = tags("2019:05:01 23:59:59", "NIKON D90", 38.71, 9.14, "Tom at the café".encode())
    save("chelsea", root / "2019/cat.jpg", exif=lisbon)
    save("coffee", root / "2019/cup.jpg", exif=tags("2019:05:02 00:00:00", "NIKON D9", 41.15, 8.61))
    save(photo("rocket").crop((200, 0, 450, 427)), root / "2019 extra/IMG_20210304_101010.png")
    save("astronaut", root / "eileen.jpg", xmp=XMP.format("Grandma Zoë").encode())
    save(ImageEnhance.Color(photo("chelsea")).enhance(0), root / "grey.jpg")
    (root / "copies").mkdir()
    shutil.copy(root / "2019/cat.jpg", root / "copies/kitty.jpg")
    directory = root.with_name("library")
    with Library(directory, Settings().cache, database_url=database()) as library:
        index(library, root)
    with serving(directory) as client:
        wait_until_idle(client)
        client.root, client.library = root, directory
        yield client


def results(client, **asked):
    return client.get("/v1/search", params=asked).raise_for_status().json()["results"]


def stems(found):
    return [Path(result["path"]).stem.partition("_")[0] for result in found]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"taken_to": "2019-05-01"}, ["cat"]),
        ({"taken_from": "2019-05-02"}, ["IMG", "cup"]),
        ({"camera": "nikon"}, ["cup", "cat"]),
        ({"camera": "NIKON D9"}, ["cup"]),
        ({"place": "lisbon"}, ["cat"]),
        ({"place": "Portugal"}, ["cup", "cat"]),
        ({"place": "Porto, Portugal"}, ["cup"]),
        ({"near": "38.711,-9.141"}, ["cat"]),
        ({"near": "40,-9", "radius_km": 200}, ["cup", "cat"]),
        ({"shape": "portrait"}, ["IMG"]),
        ({"format": "png"}, ["IMG"]),
        ({"words": "CAFE tom"}, ["cat"]),
        ({"words": "zoe grand*"}, ["eileen"]),
        ({"words": "trips extra"}, ["IMG"]),
        ({"words": "kitty"}, ["kitty"]),
        ({"words": "secret"}, []),
    ],
)
def test_a_filter_lists_newest_first_and_leaves_a_ranking_as_it_is(trips, filters, expected):
    listed = results(trips, **filters)
    assert stems(listed) == expected
    whole = [(result["id"], result["score"]) for result in results(trips, q="a cat")]
    found = [(result["id"], result["score"]) for result in results(trips, q="a cat", **filters)]
    assert found == [pair for pair in whole if pair[0] in {one["id"] for one in listed}]


def test_with_no_query_pages_line_up_and_undated_photos_come_last(trips):
    whole = results(trips)
    assert (stems(whole)[:3], len(whole), whole[0]["score"]) == (["IMG", "cup", "cat"], 5, None)
    assert [
        result for offset in (0, 2, 4, 6) for result in results(trips, k=2, offset=offset)
    ] == whole
    assert (whole[2]["place"].endswith("Lisbon, Portugal"), whole[2]["words"]) == (
        True,
        ["Tom at the café"],
    )


def test_a_folder_shows_only_its_own_paths_in_every_kind_of_search(trips):
    cat, asked = trips.root / "2019/cat.jpg", {"folder": f"{trips.root}/2019/"}
    upload, (grey,) = {"file": cat.read_bytes()}, results(trips, words="grey")
    for response in (
        trips.get("/v1/search", params={"q": "a cat", **asked}),
        trips.post("/v1/search", json={"terms": [{"text": "a cat"}], **asked}),
        trips.post("/v1/search/image", params=asked, files=upload),
        trips.get(f"/v1/photos/{grey['id']}/similar", params=asked),
    ):
        assert [result["paths"] for result in response.json()["results"]] == [
            [str(cat)],
            [str(cat.with_stem("cup"))],
        ]
    (match,) = trips.post("/v1/duplicates/lookup", params=asked, files=upload).json()["results"]
    assert (match["kind"], match["paths"]) == ("exact", [str(cat)])


def test_each_facet_works_as_its_filter(trips):
    facets = trips.get("/v1/facets").json()
    assert facets["places"][0] == {"name": "Portugal", "photos": 2}
    for kind in ("cameras", "places", "formats"):
        for facet in facets[kind]:
            assert len(results(trips, **{kind[:-1]: facet["name"]})) == facet["photos"]


def test_the_command_line_has_the_same_filters(trips):
    options = ["--place", "Portugal", "--taken-to", "2019-05-01", "--folder", "copies"]
    asked = {"place": "Portugal", "taken_to": "2019-05-01", "folder": str(trips.root / "copies")}
    found = answer(trips.library, "search", *options, cwd=trips.root)["results"]
    assert (found, stems(found)) == (results(trips, **asked), ["kitty"])
    terms = [{"text": "a cat"}, {"text": "grey", "weight": -0.5}, {"text": "a cup", "weight": 0.3}]
    found = answer(trips.library, "search", "a cat", "--without", "grey", "--term", "0.3:a cup")
    assert found == trips.post("/v1/search", json={"terms": terms}).json()


def test_terms_pull_and_push(trips):
    def first(*terms):
        return stems(trips.post("/v1/search", json={"terms": terms}).json()["results"])[0]

    colourless = "a black and white photo"
    assert first({"text": "a cat"}, {"text": colourless}) == "grey"
    assert first({"text": "a cat"}, {"text": colourless, "weight": -0.5}) == "cat"
    (cat,) = results(trips, words="tom")
    assert first({"photo": cat["id"]}) == "grey"
    given = "data:image/jpeg;base64," + base64.b64encode(Path(cat["path"]).read_bytes()).decode()
    assert first({"photo": given}) == "cat"
    assert first({"photo": given}, {"text": colourless, "weight": 2}) == "grey"


def test_a_batch_answers_as_its_searches_would_one_by_one(client):
    searches = [{"terms": [{"text": text}], "k": 2} for text in ("a mug", "ein Motorrad", "a mug")]
    searches.append({"k": 1})
    found = client.post("/v1/search/batch", json={"searches": searches}).json()["searches"]
    assert found == [client.post("/v1/search", json=search).json() for search in searches]
    assert stems(found[1]["results"])[0] == "motorcycle"


def test_only_matches_ends_where_the_matches_do(client):
    for name in ("astronaut", "coffee", "rocket", "coins"):
        assert stems(results(client, q=CAPTIONS[name], only_matches=True)) == [name]
        assert [result["match"] for result in results(client, q=CAPTIONS[name], k=2)] == [
            True,
            False,
        ]
    for text in ("a giraffe", "ein Teller Spaghetti", "two children building a snowman"):
        assert results(client, q=text, only_matches=True) == []


def test_an_encoder_with_no_calibration_says_so(quick, album):
    index(quick, album)
    assert "no calibration for" in refusal(quick.directory, "search", "a cat", "--only-matches")
    assert answer(quick.directory, "search", "a cat")["results"][0]["match"] is None


@pytest.mark.parametrize(
    ("asked", "detail"),
    [
        ({"folder": "Pictures"}, "absolute path"),
        ({"taken_from": "May"}, "taken_from"),
        ({"taken_from": "2020-01-02", "taken_to": "2020-01-01"}, "is after"),
        ({"near": "91,0"}, "LATITUDE,LONGITUDE"),
        ({"radius_km": 5}, "needs a position"),
        ({"format": "doc"}, "one of JPEG"),
        ({"words": "!!"}, "no letter or digit"),
        ({"where": ["colour"]}, "FIELD:VALUE"),
        ({"where": ["price<cheap"]}, "end in a number"),
        ({"taken_to": "2019-13"}, "a day, a month or a year"),
        ({"min_score": 0.1}, "something to look for"),
        ({"terms": [{"text": "a"}], "order": "oldest"}, "with no query"),
        ({"terms": [{"text": "a", "photo": "b"}]}, "one of text, photo and item"),
        ({"terms": [{"text": "a", "weight": -1}]}, "positive weight"),
        ({"terms": [{"text": "a"}, {"text": "a", "weight": -1}]}, "cancel out"),
        ({"terms": [{"text": "a"}, {"text": "b"}], "only_matches": True}, "no calibration"),
        ({"terms": [{"photo": "data:image/png;base64,AAAA"}]}, "not a picture"),
    ],
)
def test_a_bad_filter_or_term_is_explained(client, asked, detail):
    response = client.post("/v1/search", json=asked)
    assert (response.status_code, detail in response.json()["detail"]) == (422, True), response.text


@pytest.mark.parametrize(
    "asked",
    [
        {},
        {"q": "a cat"},
        {"q": "a cat", "only_matches": True},
        {"q": "a cat in Portugal", "only_matches": True},
        {"q": "a giraffe", "only_matches": True},
        {"q": "a cat", "min_score": 0.03, "plain": True},
        {"q": "a cat", "min_score": 0.03, "shape": "landscape"},
        {"taken_from": "2019", "taken_to": "2019-12"},
    ],
)
def test_facets_count_the_results_of_the_same_search(trips, asked):
    found = results(trips, k=1000, **asked)
    facets = trips.get("/v1/facets", params=asked).raise_for_status().json()
    cameras = Counter(result["camera"] for result in found if result["camera"])
    assert facets["total"] == len(found)
    assert {facet["name"]: facet["photos"] for facet in facets["cameras"]} == cameras
    assert all(result["score"] >= 0.03 for result in found if "min_score" in asked)
