import struct

import pytest
from PIL import ExifTags, Image
from PIL.ExifTags import Base

from indexer.media.preparation import prepare
from tests.support.samples import save

GREY = Image.new("L", (8, 8))


def words(tmp_path, description="", comment=b"", endian=">", **options):
    exif = Image.Exif()
    exif.endian = endian
    exif.update({Base.ImageDescription: description, Base.Make: "Acme", Base.Model: "Z 1"})
    exif[ExifTags.IFD.Exif] = {Base.UserComment: comment or bytes(8)}
    return prepare(str(save(GREY, tmp_path / "a.jpg", exif=exif, **options))).facts.words


@pytest.mark.parametrize("codec", ["utf-8", "cp1252"])
@pytest.mark.parametrize("text", ["Dänemark", "Café", "Œuvre für 5 €"])
def test_text_is_read_in_utf8_or_latin1(tmp_path, codec, text):
    data = text.encode(codec)
    record = b"\x1c\x02\x19" + struct.pack(">H", len(data)) + data
    block = b"Photoshop 3.0\x008BIM\x04\x04\0\0"
    block += struct.pack(">I", len(record)) + record + b"\0"
    iptc = b"\xff\xed" + struct.pack(">H", len(block) + 2) + block
    assert words(tmp_path, extra=iptc) == words(tmp_path, data) == (text,)


@pytest.mark.parametrize("endian", "<>")
@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be", "utf-16"])
@pytest.mark.parametrize("text", ["Großmutter", "Бабушка", "祖母の誕生日", "할머니 생신", "दादी"])
def test_a_unicode_comment_is_read_in_either_byte_order(tmp_path, endian, codec, text):
    assert words(tmp_path, comment=b"UNICODE\0" + text.encode(codec), endian=endian) == (text,)


@pytest.mark.parametrize(
    "text",
    [
        "OLYMPUS DIGITAL CAMERA   ",
        "GEDSC DIGITAL CAMERA",
        "SONY DSC",
        "<Samsung i85>",
        r"DCIM\100GOPRO",
        "dav",
        "Acme Z 1",
    ],
)
def test_what_a_camera_wrote_is_no_caption(tmp_path, text):
    assert words(tmp_path, text, comment=bytes(8) + b"\x01\x8f\x02\x03junk") == ()


@pytest.mark.parametrize("text", ["My first digital camera", "Samsung", "Dav", "❤️"])
def test_what_a_person_wrote_is_one(tmp_path, text):
    assert words(tmp_path, text.encode()) == (text,)
