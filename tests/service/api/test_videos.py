import io
import shutil
import struct
from itertools import chain
from pathlib import Path

import pytest
from PIL import ExifTags, Image, ImageChops, ImageStat

from indexer.library import Library
from service.settings import Settings
from tests.support.running import finished, index, serving, wait_until_idle
from tests.support.samples import photo, save
from tests.support.videos import fade_in, shots, write_video

LIVE_ID = "1EA799FF-8384-4BC4-87AA-139A814D9125"


def write_live_photo(directory, name="grass", content_id=LIVE_ID):
    note = b"Apple iOS\0\0\x01MM" + struct.pack(">HHHIII", 1, 0x11, 2, 37, 32, 0)
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.MakerNote: note + content_id.encode() + b"\0"}
    tags = {"com.apple.quicktime.content.identifier": content_id}
    still = save(name, directory / "IMG_1.jpg", exif=exif)
    return still, write_video(directory / "IMG_1.mov", shots(name), tags=tags)


@pytest.fixture(scope="module")
def roll(tmp_path_factory):
    folder = tmp_path_factory.mktemp("roll")
    write_video(
        folder / "a-trip.mp4", chain(fade_in("chelsea"), shots("chelsea", "rocket", "coins"))
    )
    write_video(folder / "b-trimmed.mkv", shots("rocket", "coins", size=(240, 180)), crf="30")
    write_video(folder / "c-other.mp4", chain(fade_in("brick"), shots("brick")))
    shutil.copy(folder / "c-other.mp4", folder / "d-same.mp4")
    save("coffee", folder / "coffee.jpg")
    write_live_photo(folder)
    return folder


@pytest.fixture(scope="module")
def videos(tmp_path_factory, roll, database):
    directory = tmp_path_factory.mktemp("videos") / "library"
    with Library(directory, Settings().cache, database_url=database()) as library:
        index(library, roll)
    with serving(directory) as client:
        wait_until_idle(client)
        client.frames = directory / "cache" / "frames"
        yield client


def search(client, **parameters):
    return client.get("/v1/search", params=parameters).json()["results"]


def names(results):
    return [Path(result["path"]).name for result in results]


def looks_like(jpeg, name):
    image = Image.open(io.BytesIO(jpeg))
    return (
        max(ImageStat.Stat(ImageChops.difference(image, photo(name).resize(image.size))).mean) < 12
    )


@pytest.mark.parametrize("options", [{}, {"plain": True}, {"words": "trip"}])
def test_a_video_is_one_result_with_its_best_moment_as_its_thumbnail(videos, options):
    results = search(videos, q="a rocket on its launch pad", **options)
    assert len(set(names(results))) == len(results)
    (trip,) = [result for result in results[:2] if "trip" in result["path"]]
    assert (trip["media"], trip["duration"], trip["moment"] // 2) == ("video", 8, 2)
    assert looks_like(videos.get(trip["thumbnail_url"]).content, "rocket")


def test_a_picture_finds_the_video_that_it_is_a_frame_of(videos, tmp_path):
    with save("chelsea", tmp_path / "frame.png").open("rb") as file:
        best = videos.post("/v1/search/image", files={"file": file}).json()["results"][0]
    assert (names([best]), best["moment"] < 4, best["score"] > 0.85) == (["a-trip.mp4"], True, True)


def test_media_parts_videos_from_photos_and_a_live_photo_is_one_photo(videos):
    assert sorted(names(search(videos, media="photo"))) == ["IMG_1.jpg", "coffee.jpg"]
    found = search(videos, q="grass", media="video")
    assert sorted(names(found)) == ["a-trip.mp4", "b-trimmed.mkv", "c-other.mp4"]
    assert videos.get("/v1/hidden").json()["photos"] == []


@pytest.mark.parametrize(("options", "total"), [({}, 3), ({"plain": True}, 5)])
def test_facets_count_what_a_search_for_videos_lists(videos, options, total):
    asked = {"q": "video of a rocket", **options}
    counted = videos.get("/v1/facets", params=asked).json()["total"]
    assert counted == len(search(videos, **asked)) == total


def test_a_video_plays_by_ranges_and_its_frames_outlast_their_cache(videos, roll):
    (trip,) = search(videos, words="trip")
    part = videos.get(f"/v1/photos/{trip['id']}/file", headers={"Range": "bytes=100-199"})
    assert (part.status_code, part.headers["content-type"]) == (206, "video/mp4")
    assert part.content == (roll / "a-trip.mp4").read_bytes()[100:200]
    shutil.rmtree(videos.frames)
    moments = videos.get(f"/v1/photos/{trip['id']}").json()["moments"]
    for moment, name in zip(moments, ["chelsea", "rocket", "coins"], strict=True):
        assert looks_like(
            videos.get(trip["thumbnail_url"], params={"moment": moment}).content, name
        )


@pytest.mark.parametrize("keep_original", [True, False])
def test_an_item_may_be_a_video(videos, tmp_path, keep_original):
    clip = write_video(tmp_path / "a.mp4", shots("astronaut", "motorcycle_left"))
    options = {"files": {"file": clip.read_bytes()}, "params": {"keep_original": keep_original}}
    assert videos.put("/v1/items/clip", **options).status_code == 200
    best = search(videos, q="a motorcycle")[0]
    assert (best["items"][0]["key"], best["moment"] // 2) == ("clip", 1)
    assert looks_like(videos.get(best["thumbnail_url"]).content, "motorcycle_left")
    original = videos.get(f"/v1/photos/{best['id']}/file")
    assert (original.content == clip.read_bytes()) == keep_original
    videos.delete("/v1/items/clip")
    assert best["id"] not in [result["id"] for result in search(videos, q="a motorcycle")]
    assert not list(videos.frames.rglob(best["id"]))


def test_a_clip_is_a_result_only_while_its_photo_is_missing(videos, tmp_path):
    still, clip = write_live_photo(tmp_path, "astronaut", LIVE_ID[::-1])

    def best_after_uploading(file):
        finished(videos, videos.post("/v1/photos", files={"files": (file.name, file.read_bytes())}))
        return search(videos, q="an astronaut", words="IMG_1", only_matches=True)

    assert names(best_after_uploading(clip)) == ["IMG_1.mov"]
    for name in ("IMG_1.jpg", "IMG_1.mov"):
        (found,) = (
            best_after_uploading(still)
            if name == still.name
            else search(videos, q="an astronaut", k=1)
        )
        assert names([found]) == [name]
        videos.delete(f"/v1/photos/{found['id']}")


def test_only_identical_videos_are_exact_and_a_trimmed_one_is_similar(videos, roll):
    def kinds(name):
        found = videos.post("/v1/duplicates/lookup", files={"file": (roll / name).read_bytes()})
        return {Path(match["path"]).name: match["kind"] for match in found.json()["results"]}

    assert kinds("b-trimmed.mkv") == {"b-trimmed.mkv": "exact", "a-trip.mp4": "similar"}
    assert kinds("d-same.mp4") == {"c-other.mp4": "exact"}
