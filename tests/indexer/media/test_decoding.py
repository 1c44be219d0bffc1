import io
import struct
import zlib
from contextlib import suppress

import numpy as np
import pillow_heif
import pillow_jxl  # noqa: F401
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms

from indexer.errors import UndecodableError
from indexer.media.formats import is_photo_name
from indexer.media.preparation import prepare
from tests.support.running import index
from tests.support.samples import DATA, photo, save

pillow_heif.register_heif_opener()

STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def difference(file, picture):
    """Mean distance, in levels, between the encoder's input and a plain resize of a picture."""
    plain = np.asarray(picture.convert("RGB").resize((224, 224), Image.Resampling.BILINEAR))
    return np.abs(prepare(str(file)).pixels - plain.astype(int)).mean()


def thumbnail(file):
    return Image.open(io.BytesIO(prepare(str(file)).thumbnail))


@pytest.mark.parametrize(
    "extension", ["jpg", "png", "gif", "webp", "bmp", "tif", "jp2", "heic", "avif", "jxl"]
)
def test_each_format_decodes_by_its_bytes_whatever_its_name(tmp_path, extension):
    file = save("chelsea", tmp_path / f"cat.{extension}")
    assert is_photo_name(file.name.upper())
    assert difference(file.rename(tmp_path / "lie.png"), photo("chelsea")) < 4


@pytest.mark.parametrize("extension", ["jpg", "png", "webp", "tif", "heic", "avif", "jxl"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_a_turned_picture_comes_out_upright(tmp_path, extension, orientation):
    upright = photo("chelsea").resize((150, 100))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    stored = upright.transpose(STORED_AS[orientation])
    if extension == "jxl":  # The plugin can write a turn only by wrapping a JPEG.
        jpeg = Image.open(save(stored, tmp_path / "cat.jpg", exif=exif, quality=90))
        file = save(jpeg, tmp_path / "cat.jxl", lossless_jpeg=True, use_container=True)
    else:
        file = save(stored, tmp_path / f"cat.{extension}", exif=exif.tobytes(), quality=90)
    facts = prepare(str(file)).facts
    assert (facts.width, facts.height) == (150, 100)
    assert difference(file, upright) < 5


@pytest.mark.parametrize("options", [{}, {"progressive": True}])
def test_the_reduced_decode_of_a_large_jpeg_matches_a_full_one(tmp_path, options):
    file = save(photo("coffee").resize((4000, 2667)), tmp_path / "large.jpg", **options)
    assert difference(file, Image.open(file)) < 1
    assert prepare(str(file)).facts.width == 4000
    assert thumbnail(file).size == (512, 341)


def test_cmyk_looks_like_rgb(tmp_path):
    file = save(photo("coffee").convert("CMYK"), tmp_path / "print.jpg", quality=95)
    assert difference(file, photo("coffee")) < 3


def test_a_colour_profile_is_applied_and_a_broken_one_ignored(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"####").replace(b"bXYZ", b"rXYZ").replace(b"####", b"bXYZ")
    red = Image.new("RGB", (20, 20), "red")
    for profile, expected in ((swapped, [0, 0, 255]), (b"nonsense" * 30, [255, 0, 0])):
        file = save(red, tmp_path / "red.png", icc_profile=profile)
        assert prepare(str(file)).pixels[0, 0].tolist() == pytest.approx(expected, abs=2)


@pytest.mark.parametrize("bits", [10, 12, 16])
def test_deep_grey_keeps_its_tones(tmp_path, bits):
    grey = photo("camera").convert("L")
    deep = Image.fromarray(np.asarray(grey).astype(np.uint16) << (bits - 8))
    assert difference(save(deep, tmp_path / "scan.png"), grey) < 1


def test_transparency_lies_on_white(tmp_path):
    file = save(Image.new("RGBA", (9, 9), (0, 0, 0, 0)), tmp_path / "clear.png")
    assert prepare(str(file)).pixels.min() == 255


@pytest.mark.parametrize("extension", ["png", "tif", "mpo"])
def test_the_first_frame_or_page_stands_for_the_file(tmp_path, extension):
    first, second = photo("chelsea"), photo("coffee").resize(photo("chelsea").size)
    file = save(first, tmp_path / f"two.{extension}", save_all=True, append_images=[second])
    assert difference(file, first) < 4


@pytest.mark.parametrize(("size", "small"), [((3000, 1), (512, 1)), ((20000, 900), (512, 23))])
def test_extreme_shapes_get_a_thumbnail(tmp_path, size, small):
    assert thumbnail(save(photo("coffee").resize(size), tmp_path / "strip.jpg")).size == small


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_without_its_end_marker_is_whole_but_half_a_jpeg_is_not(tmp_path, progressive):
    file = save("coffee", tmp_path / "coffee.jpg", quality=95, progressive=progressive)
    whole = file.read_bytes()
    file.write_bytes(whole[:-2])
    assert difference(file, photo("coffee")) < 2
    half = whole[: len(whole) // 2]
    for written in (half, half.ljust(len(whole), b"\0")):
        file.write_bytes(written)
        with pytest.raises(UndecodableError, match="cut short"):
            prepare(str(file))


def test_a_thumbnail_carries_no_tags(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (1.0, 2.0, 3.0)
    small = thumbnail(save("chelsea", tmp_path / "cat.jpg", exif=exif, comment="home", xmp=b"<x/>"))
    assert [marker for marker, _ in small.applist] == ["APP0"]


def test_a_picture_past_the_pixel_limit_is_refused_from_its_header(tmp_path):
    png = bytearray(save(Image.new("L", (1, 1)), tmp_path / "huge.png").read_bytes())
    png[16:24] = struct.pack(">II", 20000, 20000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "huge.png").write_bytes(png)
    with pytest.raises(UndecodableError, match="300 megapixels"):
        prepare(str(tmp_path / "huge.png"))


@given(
    st.sampled_from(["jpg", "png", "gif", "webp", "bmp"]),
    st.lists(st.tuples(st.floats(0, 1, exclude_max=True), st.integers(0, 255)), max_size=8),
)
def test_a_damaged_file_gives_a_picture_or_a_reason(tmp_path_factory, extension, damage):
    file = tmp_path_factory.getbasetemp() / f"damaged.{extension}"
    data = bytearray(save(photo("chelsea").resize((40, 30)), file).read_bytes())
    for place, value in damage:
        data[int(place * len(data))] = value
    file.write_bytes(data)
    with suppress(UndecodableError):
        assert prepare(str(file)).pixels.shape == (224, 224, 3)


@pytest.mark.data
def test_every_real_format_is_indexed_and_only_raw_stubs_fail(quick):
    report = index(quick, DATA / "formats", DATA / "camera")
    stubs = {str(stub) for stub in (DATA / "formats/raw-stubs-exiftool").iterdir()}
    assert {failure.path for failure in report.failed} == stubs
    files = [
        file
        for name in ("formats", "camera")
        for file in (DATA / name).rglob("*")
        if file.is_file()
    ]
    others = [file for file in files if file.suffix.lower() in (".xmp", ".aae", ".thm")]
    assert (report.added, report.skipped) == (len(files) - len(others) - len(stubs), len(others))


@pytest.mark.data
def test_a_raws_preview_takes_the_raws_orientation(tmp_path):
    raw = (DATA / "formats/photoprism/canon_eos_6d.dng").read_bytes()
    upright = struct.pack("<HHIH", 0x112, 3, 1, 1)
    assert upright in raw
    (tmp_path / "turned.dng").write_bytes(
        raw.replace(upright, struct.pack("<HHIH", 0x112, 3, 1, 6), 1)
    )
    expected = thumbnail(DATA / "formats/photoprism/canon_eos_6d.dng").rotate(-90, expand=True)
    assert difference(tmp_path / "turned.dng", expected) < 3


@pytest.mark.data
@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("photoprism/iphone_7.heic", (3024, 4032)),  # Turned in EXIF alone.
        ("photoprism/iphone_15_pro.heic", (3024, 4032)),  # Turned in EXIF and in its container.
        ("photoprism/canon_eos_6d.dng", (1224, 816)),  # Pillow sees 256 x 171.
    ],
)
def test_real_files_have_their_upright_size(name, size):
    small = thumbnail(DATA / "formats" / name)
    facts = prepare(str(DATA / "formats" / name)).facts
    assert (facts.width, facts.height) == size
    assert small.width / small.height == pytest.approx(size[0] / size[1], abs=0.01)
    assert max(small.size) == 512
