import pytest
from PIL import ExifTags, Image

from indexer.analysers.text.page_reading import read_lines
from tests.support.lettering import page, write
from tests.support.samples import photo, save


@pytest.fixture
def read(tmp_path):
    def read(picture, name="picture.png", **options):
        return read_lines(str(save(picture, tmp_path / name, **options)))

    return read


def texts(lines):
    return [line.text for line in lines]


def test_lines_come_in_reading_order(read):
    picture = page("Booking QX7-48213", "Total")
    write(picture, "129.50", (420, 70), 28)
    assert texts(read(picture)) == ["Booking QX7-48213", "Total", "129.50"]


def test_a_small_sign_in_a_large_turned_photo_is_read_where_it_stands_upright(read):
    picture = photo("coffee").resize((3000, 2000))
    box = write(picture, "Harbour Street", (2200, 300), 40)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    (line,) = read(picture.transpose(Image.Transpose.ROTATE_90), "turned.jpg", exif=exif)
    assert line.text == "Harbour Street"
    assert line.box == pytest.approx(box, abs=0.015)


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_page_that_was_scanned_sideways_is_read(read, degrees):
    picture = page("Invoice number 55021", size=(400, 120)).rotate(degrees, expand=True)
    assert texts(read(picture)) == ["Invoice number 55021"]


def test_a_scrolled_screenshot_is_read_to_its_end_and_across_strips(read):
    lines = [f"Message number {number}" for number in range(1000, 1012)]
    picture = Image.new("RGB", (500, 4000), "white")
    for row, line in enumerate(lines):
        write(picture, line, (20, 10 + row * 330), 22)
    assert texts(read(picture)) == lines


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (2, 3000), (451, 300)])
def test_a_photo_of_any_shape_with_no_text_has_no_lines(read, size):
    assert read(photo("chelsea").resize(size)) == []
