import struct
from contextlib import suppress

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from indexer.errors import UndecodableError
from indexer.media import decoding
from indexer.media.hdr import HLG, PQ
from indexer.media.preparation import prepare
from tests.support.hdr_pictures import as_hdr
from tests.support.heic_files import save_tiled
from tests.support.samples import DATA, photo

COFFEE = photo("coffee").resize((480, 320))


@pytest.fixture
def both_ways(monkeypatch):
    """A file's picture from its tiles, and from libheif."""

    def decode(file, least_side=80):
        quick = decoding.decode(str(file), least_side)
        with monkeypatch.context() as patch:
            patch.setattr(decoding, "reduced_heic", lambda *_: None)
            plain = decoding.decode(str(file), 100_000)
        assert least_side <= min(quick.stored.size) < min(plain.stored.size)
        assert (quick.size, quick.traits) == (plain.size, plain.traits)
        return quick, plain

    return decode


def distance(quick, plain):
    return np.abs(np.asarray(quick.within(48), int) - np.asarray(plain.within(48))).mean()


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return save_tiled(COFFEE, tmp_path_factory.mktemp("heic") / "a.heic", 128).read_bytes()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_tiles_are_turned_and_mirrored_as_libheif_does_it(tmp_path, both_ways, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    assert distance(*both_ways(save_tiled(COFFEE, tmp_path / "a", 256, exif=exif.tobytes()))) < 1


@pytest.mark.parametrize("full_range", [0, 1])
@pytest.mark.parametrize("matrix", [1, 6, 9])
def test_each_matrix_and_range_gives_libheifs_colours(tmp_path, both_ways, matrix, full_range):
    options = {"matrix_coefficients": matrix, "full_range_flag": full_range}
    assert distance(*both_ways(save_tiled(COFFEE, tmp_path / "a", 256, **options))) < 1


def test_a_crop_is_taken_from_the_right_place(tmp_path, both_ways):
    file = save_tiled(photo("coffee").resize((481, 321)), tmp_path / "a", tile_size=0)
    before, clap, after = file.read_bytes().partition(b"clap")
    off_centre = struct.pack(">4IiIiI", 240, 1, 200, 1, -81, 1, 39, 1)
    file.write_bytes(before + clap + off_centre + after[len(off_centre) :])
    quick, plain = both_ways(file)
    assert quick.size == (240, 200)
    assert distance(quick, plain) < 1.5


@pytest.mark.parametrize("transfer", [PQ, HLG])
def test_ten_bit_hdr_is_tone_mapped_alike(tmp_path, both_ways, transfer):
    deep = (as_hdr(COFFEE, transfer) * 65535).astype(np.uint16).tobytes()
    options = {"color_primaries": 9, "transfer_characteristics": transfer, "tile_size": 256}
    pillow_heif.from_bytes("RGB;16", COFFEE.size, deep).save(tmp_path / "a", **options)
    quick, plain = both_ways(tmp_path / "a")
    assert quick.tone_map
    assert distance(quick, plain) < 3


def test_transparency_and_rare_matrices_are_left_to_libheif(tmp_path):
    clear = save_tiled(Image.new("RGBA", (256, 256)), tmp_path / "clear", tile_size=0)
    assert decoding.decode(str(clear), 64).stored.getpixel((9, 9)) == (255, 255, 255)
    as_rgb = save_tiled(COFFEE, tmp_path / "rgb", 256, matrix_coefficients=0, chroma=444)
    assert np.abs(decoding.decode(str(as_rgb), 80).stored - np.asarray(COFFEE, int)).mean() < 6


@pytest.mark.parametrize("least_side", [80, 448])
@pytest.mark.parametrize("kept", [0.5, 0.99])
def test_a_file_that_lacks_tiles_is_refused(tmp_path, whole, least_side, kept):
    start = whole[: int(kept * len(whole))]
    for written in (start, start.ljust(len(whole), b"\0")):
        (tmp_path / "a.heic").write_bytes(written)
        with pytest.raises(UndecodableError, match="cut short"):
            decoding.decode(str(tmp_path / "a.heic"), least_side)


@given(damage=st.lists(st.tuples(st.integers(0, 2000), st.integers(0, 255)), max_size=4))
def test_a_damaged_header_gives_a_picture_or_a_reason(tmp_path_factory, whole, damage):
    data, file = bytearray(whole), tmp_path_factory.getbasetemp() / "damaged.heic"
    for place, value in damage:
        data[place] = value
    file.write_bytes(data)
    with suppress(UndecodableError):
        assert max(decoding.decode(str(file), 80).within(48).size) == 48


@pytest.mark.data
def test_phones_files_give_the_vectors_of_a_full_decode(library, both_ways):
    encoder, cosines = library.encoder(), []
    for name in ("photoprism/iphone_*.heic", "*/*/arrow.heic", "*/*/xiaomi.heic", "*/*/aux_*.heic"):
        for file in (DATA / "formats").glob(name):
            quick, plain = both_ways(file, 448)
            assert distance(quick, plain) < 0.5
            pixels = [prepare(str(file), encoder.fit).pixels, encoder.fit.apply(plain)]
            cosines.append(np.dot(*encoder.embed_pictures(pixels)))
    assert len(cosines) == 5
    assert min(cosines) > 0.99
