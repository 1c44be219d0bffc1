from datetime import datetime

import pytest
from PIL import ExifTags, Image
from PIL.ExifTags import GPS, Base
from PIL.TiffImagePlugin import IFDRational

from indexer.media.preparation import prepare
from tests.support.samples import save


def tagged(file, taken="2019:06:09 23:57:32", latitude=(38.0, 42.0, 36.0)):
    exif = Image.Exif()
    exif.update({Base.Make: "NIKON CORPORATION", Base.Model: "NIKON D90\0"})
    exif.get_ifd(ExifTags.IFD.Exif).update(
        {Base.DateTimeOriginal: taken, Base.OffsetTimeOriginal: "-07:00"}
    )
    exif.get_ifd(ExifTags.IFD.GPSInfo).update(
        {
            GPS.GPSLatitude: latitude,
            GPS.GPSLatitudeRef: "N",
            GPS.GPSLongitude: (9.0, 9.0, 0.0),
            GPS.GPSLongitudeRef: "W",
        }
    )
    return prepare(str(save("chelsea", file, exif=exif)))


def test_date_camera_and_position_come_from_exif(tmp_path):
    facts = tagged(tmp_path / "cat.jpg").facts
    assert facts.taken_at == datetime(2019, 6, 9, 23, 57, 32)
    assert (facts.camera, facts.latitude, facts.longitude) == ("NIKON D90", 38.71, -9.15)


@pytest.mark.parametrize("taken", ["0000:00:00 00:00:00", "2019:13:45 00:00:00", "", "9999:01:01"])
def test_a_nonsense_date_costs_only_the_date(tmp_path, taken):
    facts = tagged(tmp_path / "cat.jpg", taken=taken).facts
    assert (facts.taken_at, facts.latitude) == (None, 38.71)


@pytest.mark.parametrize("latitude", [(400.0, 0.0, 0.0), (IFDRational(0, 0),) * 3])
def test_a_nonsense_position_costs_only_the_position(tmp_path, latitude):
    facts = tagged(tmp_path / "cat.jpg", latitude=latitude).facts
    assert (facts.latitude, facts.longitude, facts.camera) == (None, None, "NIKON D90")


def test_broken_exif_costs_no_photo(tmp_path):
    file = save("chelsea", tmp_path / "cat.jpg", exif=b"Exif\0\0II*\0\xff\xff\xff\x7fjunk")
    assert prepare(str(file)).facts.width == 451


def test_editing_tags_keeps_the_pixel_id(tmp_path):
    first, second = tagged(tmp_path / "a.jpg"), tagged(tmp_path / "b.jpg", taken="2001:01:01")
    other = prepare(str(save("chelsea", tmp_path / "c.jpg", quality=50)))
    assert first.pixel_id == second.pixel_id != other.pixel_id
