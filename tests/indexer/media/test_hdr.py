import io
import subprocess

import numpy as np
import pillow_heif
import pytest
from PIL import Image, PngImagePlugin

from indexer.media.hdr import HLG, PQ
from indexer.media.preparation import prepare
from tests.support.hdr_pictures import as_hdr
from tests.support.samples import photo, save

ORDINARY = photo("coffee").resize((224, 224))


def write(file, signal, transfer):
    picture = Image.fromarray((signal * 255).round().astype(np.uint8))
    if file.suffix == ".hif":
        deep = (signal * 65535).astype(np.uint16).tobytes()
        pillow_heif.from_bytes("RGB;16", picture.size, deep).save(
            file, quality=90, color_primaries=9, transfer_characteristics=transfer
        )
    elif file.suffix == ".png":
        chunks = PngImagePlugin.PngInfo()
        chunks.add(b"cICP", bytes([9, transfer, 0, 1]))
        picture.save(file, pnginfo=chunks)
    else:
        picture.save(avif := io.BytesIO(), "AVIF", quality=95)
        declared = b"nclx" + bytes([0, 9, 0, transfer])
        file.write_bytes(avif.getvalue().replace(b"nclx\0\x01\0\x0d", declared))
    return str(file)


@pytest.mark.parametrize("transfer", [PQ, HLG])
@pytest.mark.parametrize("extension", ["hif", "avif", "png"])
def test_an_hdr_picture_looks_like_the_ordinary_one(tmp_path, extension, transfer):
    file = write(tmp_path / f"a.{extension}", as_hdr(ORDINARY, transfer), transfer)
    assert np.abs(prepare(file).pixels - np.asarray(ORDINARY, int)).mean() < 6


def test_highlights_keep_their_order_and_shadows_their_level(tmp_path):
    ramp = np.broadcast_to(
        np.linspace(0, 0.75, 224)[None, :, None], (224, 224, 3)
    )  # To 1,000 nits.
    row = prepare(write(tmp_path / "a.png", ramp, PQ)).pixels[0, :, 0].astype(int)
    assert (np.diff(row[::16]) > 0).all()
    assert row[round(0.38 / 0.75 * 223)] == pytest.approx(100, abs=3)  # 26 nits.


@pytest.mark.parametrize("extension", ["png", "webp", "gif"])
@pytest.mark.parametrize("colours", [["white"], ["#eee"], ["black"], ["white", "black"]])
def test_every_part_of_a_logo_shows_on_its_background(tmp_path, extension, colours):
    logo = Image.new("RGBA", (224, 224))
    for number, colour in enumerate(colours):
        logo.paste(colour, (20 + 100 * number, 80, 100 + 100 * number, 140))
    row = prepare(str(save(logo, tmp_path / f"logo.{extension}"))).pixels[110, :, 0].astype(int)
    assert all(abs(row[60 + 100 * number] - row[5]) > 100 for number in range(len(colours)))


@pytest.mark.system
@pytest.mark.parametrize(("transfer", "name"), [(PQ, "PeQ"), (HLG, "HLG")])
def test_an_hdr_jpeg_xl_looks_like_the_ordinary_picture(tmp_path, transfer, name):
    samples = (as_hdr(ORDINARY, transfer) * 65535).astype(">u2").tobytes()
    (tmp_path / "a.ppm").write_bytes(b"P6 224 224 65535\n" + samples)
    command = ["cjxl", "a.ppm", "a.jxl", "-x", f"color_space=RGB_D65_202_Rel_{name}"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert np.abs(prepare(str(tmp_path / "a.jxl")).pixels - np.asarray(ORDINARY, int)).mean() < 6
