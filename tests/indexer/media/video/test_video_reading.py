import io
import json
from contextlib import suppress
from datetime import datetime
from itertools import chain

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from indexer.errors import UndecodableError
from indexer.media.fact_precedence import resolve_facts
from indexer.media.hdr import HLG, PQ
from indexer.media.preparation import prepare
from indexer.media.sidecars import hints_for
from indexer.media.video import probes, video_reading
from tests.support.hdr_pictures import as_hdr
from tests.support.samples import DATA, photo
from tests.support.videos import fade_in, shots, write_video

NAMES = ["chelsea", "coffee", "rocket", "astronaut"]
MPEG = {"rate": 25, "b": "2M", "sc_threshold": "1000000000"}


def distance(frame, picture):
    ours, theirs = (
        np.asarray(image.convert("RGB").resize((32, 32)), int)
        for image in (Image.open(io.BytesIO(frame.jpeg)), picture)
    )
    return np.abs(ours - theirs).mean()


def shown(file):
    """Which sample each sampled frame is, and when."""
    return [
        (next((name for name in NAMES if distance(frame, photo(name)) < 8), None), frame.time)
        for frame in prepare(str(file)).frames
    ]


@pytest.mark.parametrize(
    ("name", "format", "options"),
    [
        ("a.mp4", "MP4", {}),
        ("a.m4v", "MP4", {"key_every": 1}),
        ("a.mov", "MOV", {"codec": "libx265", "preset": "ultrafast", "x265-params": "log-level=0"}),
        ("a.3gp", "3GP", {"codec": "mpeg4", **MPEG}),
        ("a.avi", "AVI", {"codec": "mjpeg"}),
        ("b.avi", "AVI", {"codec": "mpeg4", "bf": "2", **MPEG}),
        ("a.mts", "MTS", {"key_every": 2}),
        ("a.mpg", "MPG", {"codec": "mpeg2video", "bf": "2", "key_every": 3, **MPEG}),
        ("a.mkv", "MKV", {}),
        ("a.webm", "WEBM", {"codec": "libvpx-vp9", "deadline": "realtime", "cpu-used": "8"}),
    ],
)
def test_each_short_shot_gets_one_frame_in_each_format(tmp_path, name, format, options):
    file = write_video(tmp_path / name, shots(*NAMES, rate=options.get("rate", 10)), **options)
    assert [(name, time // 2) for name, time in shown(file)] == list(
        zip(NAMES, range(4), strict=True)
    )
    facts = prepare(str(file.rename(tmp_path / "lie.jpg"))).facts
    assert (facts.format, facts.width, facts.height) == (format, 320, 240)
    assert facts.duration == pytest.approx(8, abs=0.3)


@pytest.mark.parametrize("start", [3.3, 7.9, 8.0, 9.5])
@pytest.mark.parametrize("key_every", [0.5, 2, 2.5, 10])
def test_a_two_second_shot_is_found_wherever_it_lies_among_key_frames(tmp_path, start, key_every):
    frames = chain(shots("chelsea", seconds=start), shots("coffee"), shots("chelsea", seconds=3))
    (first, _), (second, time) = shown(write_video(tmp_path / "a.mp4", frames, key_every=key_every))
    assert (first, second) == ("chelsea", "coffee")
    assert start - 0.01 <= time < start + 2


def test_a_still_video_costs_its_key_frames_and_gives_one_frame(tmp_path, monkeypatch):
    file = write_video(tmp_path / "a.mp4", shots("coffee", seconds=100))
    decoded, decode = [], probes.Prober._decode
    monkeypatch.setattr(
        probes.Prober,
        "_decode",
        lambda self, packet: decoded.append(packet) or decode(self, packet),
    )
    assert len(shown(file)) == 1
    assert len(list(filter(None, decoded))) < 200  # Of 1,000.


def test_limits_on_memory_lose_no_stretch_of_a_video(tmp_path, monkeypatch):
    file = write_video(tmp_path / "a.mp4", shots(*NAMES))
    monkeypatch.setattr(probes, "_MOST_PACKETS_A_GROUP", 15)
    assert [name for name, _ in shown(file)] == NAMES
    monkeypatch.setattr(video_reading, "MOST_FRAMES", 3)
    assert [name for name, _ in shown(file)] == NAMES[::2]


@pytest.mark.parametrize("key_every", [1, 10])
def test_black_and_faded_frames_are_skipped(tmp_path, key_every):
    frames = chain(fade_in("coffee", seconds=2), shots("coffee"))
    ((frame,),) = [
        prepare(str(write_video(tmp_path / "a.mp4", frames, key_every=key_every))).frames
    ]
    assert frame.time >= 2.5


def test_a_video_that_is_all_black_still_has_a_frame(tmp_path):
    assert len(shown(write_video(tmp_path / "a.mp4", shots(Image.new("RGB", (1, 1)))))) == 1


@pytest.mark.parametrize("extension", ["gif", "webp"])
def test_an_animation_is_sampled_as_a_video_is(tmp_path, extension):
    first, *others = shots(*NAMES, rate=0.5, size=(160, 120))
    first.save(file := tmp_path / f"a.{extension}", append_images=others, duration=2000)
    assert shown(file) == list(zip(NAMES, [0, 2, 4, 6], strict=True))
    assert prepare(str(file)).facts.duration == 8


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_turned_video_comes_out_upright(tmp_path, degrees):
    (upright,) = shots("chelsea", rate=0.5)
    stored = [upright.rotate(-degrees, expand=True)] * 3
    file = write_video(
        tmp_path / "a.mp4", stored, setup=lambda stream: stream.set_display_rotation(degrees)
    )
    prepared = prepare(str(file))
    assert (prepared.facts.width, prepared.facts.height) == upright.size
    assert distance(prepared.frames[0], upright) < 4


@pytest.mark.parametrize("transfer", [PQ, HLG])
def test_hdr_video_is_tone_mapped(tmp_path, transfer):
    (ordinary,) = shots("coffee", rate=0.5)
    signal = av.VideoFrame.from_ndarray((as_hdr(ordinary, transfer) * 255).round().astype("u1"))
    frame = signal.reformat(format="yuv420p10le", dst_colorspace=9, dst_color_range=1)

    def declare(stream):
        stream.pix_fmt, encoder = "yuv420p10le", stream.codec_context
        encoder.color_primaries, encoder.color_trc, encoder.colorspace = 9, transfer, 9

    file = write_video(tmp_path / "a.mov", [frame] * 3, setup=declare, crf="10")
    assert distance(prepare(str(file)).frames[0], ordinary) < 6


UTC = {"creation_time": "2020-01-01T05:00:00Z"}
LOS_ANGELES = "+34.0500-118.2400/"


@pytest.mark.parametrize(
    ("tags", "taken"),
    [
        (UTC | {"location": LOS_ANGELES, "com.android.version": "13"}, "2019-12-31 21:00"),
        (UTC | {"com.apple.quicktime.location.ISO6709": "+340300-1181424/"}, "2019-12-31 21:00"),
        (UTC | {"location": "+00.0000+000.0000/"}, "2020-01-01 05:00"),
        (UTC | {"com.samsung.android.utc_offset": "+0900"}, "2020-01-01 14:00"),
        (
            UTC | {"com.apple.quicktime.creationdate": "2020-01-01T08:00:00+0300"},
            "2020-01-01 08:00",
        ),
        (UTC | {"location": LOS_ANGELES, "make": "Canon", "model": "EOS"}, "2020-01-01 05:00"),
        ({"title": "Party"}, None),
    ],
)
def test_a_phones_time_is_utc_and_a_cameras_is_local(tmp_path, tags, taken):
    facts = prepare(
        str(write_video(tmp_path / "a.mp4", shots("coffee", seconds=0.2), tags=tags))
    ).facts
    assert resolve_facts(facts, []).taken_at == (taken and datetime.fromisoformat(taken))


def test_a_sidecars_position_makes_a_videos_time_local(tmp_path):
    file = write_video(tmp_path / "a.mp4", shots("coffee", seconds=0.2), tags=UTC)
    sidecar = tmp_path / "a.mp4.json"
    sidecar.write_text(json.dumps({"geoData": {"latitude": 35.7, "longitude": 139.7}}))
    resolved = resolve_facts(prepare(str(file)).facts, [hints_for(str(file), [str(sidecar)])])
    assert (resolved.taken_at, resolved.place[-1]) == (datetime(2020, 1, 1, 14), "Japan")


@pytest.mark.parametrize("name", ["a.mkv", "a.mts", "a.mp4"])
def test_a_cut_off_video_gives_the_frames_that_it_has(tmp_path, name):
    muxer = {"movflags": "faststart"} if name == "a.mp4" else {}
    file = write_video(tmp_path / name, shots(*NAMES), key_every=1, muxer=muxer)
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    assert [name for name, _ in shown(file)][:2] == NAMES[:2]
    assert prepare(str(file)).facts.duration < 7


def test_joined_recordings_count_their_time_on(tmp_path):
    parts = [write_video(tmp_path / f"{name}.mts", shots(name, seconds=4)) for name in NAMES[:2]]
    (tmp_path / "joined.mts").write_bytes(b"".join(part.read_bytes() for part in parts))
    assert [(name, time // 4) for name, time in shown(tmp_path / "joined.mts")] == [
        ("chelsea", 0),
        ("coffee", 1),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "ffconcat version 1.0\nfile real.mts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nreal.mts\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_is_not_followed(tmp_path, text):
    write_video(tmp_path / "real.mts", shots("coffee"))
    (tmp_path / "list.mp4").write_text(text)
    with pytest.raises(UndecodableError, match="not a video"):
        prepare(str(tmp_path / "list.mp4"))


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    directory = tmp_path_factory.mktemp("whole")
    frames = list(shots(*NAMES[:2], seconds=1, size=(64, 48)))
    return [write_video(directory / f"a.{kind}", frames) for kind in ("mp4", "mkv", "avi", "mts")]


@given(
    st.integers(0, 3),
    st.lists(st.tuples(st.floats(0, 1, exclude_max=True), st.integers(0, 255)), max_size=30),
)
def test_a_damaged_video_gives_frames_or_a_reason(whole, which, damage):
    data, file = bytearray(whole[which].read_bytes()), whole[which].with_stem("damaged")
    for place, value in damage:
        data[int(place * len(data))] = value
    file.write_bytes(data)
    with suppress(UndecodableError):
        assert prepare(str(file)).frames


@pytest.mark.data
@pytest.mark.parametrize(
    ("name", "size", "taken", "camera", "country"),
    [
        ("with-gps.mov", (320, 568), "2019-07-24 11:25:40", "Apple iPhone 6", "Israel"),
        ("*.mts", (1920, 1080), "2019-04-24 22:24", "Sony ILCE-7M3", None),
        ("P1000244.MOV", (1280, 960), "2023-10-21 10:20:01", "Panasonic PV-SD4090", None),
        ("MVI_0121.AVI", (160, 120), "2021-03-26 21:19:07", None, None),
        ("100_0306.AVI", (320, 240), "2020-08-28", None, None),
        ("car-detection.mp4", (768, 432), "2018-04-19 15:46", None, None),
    ],
)
def test_real_videos_have_the_facts_that_exiftool_shows(name, size, taken, camera, country):
    facts = prepare(str(next(DATA.glob(f"videos/*/{name}")))).facts
    resolved = resolve_facts(facts, [])
    assert ((facts.width, facts.height), facts.camera) == (size, camera)
    assert resolved.taken_at == datetime.fromisoformat(taken)
    assert resolved.place[-1:] == ((country,) if country else ())
