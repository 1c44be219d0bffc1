import pytest
from PIL import Image, ImageDraw, ImageFont
from playwright.sync_api import expect

from tests.service.web.browsing import assert_accessible, button, search, tile
from tests.support.running import eventually, serving, wait_until_idle
from tests.support.samples import save

pytestmark = pytest.mark.system

LINES = ["Your booking is confirmed", "Reference KX4729QP", "Have a pleasant journey"]


@pytest.fixture(scope="module")
def camera_roll(tmp_path_factory):
    root = tmp_path_factory.mktemp("roll")
    ticket = Image.new("RGB", (720, 480), "white")
    for number, line in enumerate(LINES):
        font = ImageFont.load_default(44)
        ImageDraw.Draw(ticket).text((40, 60 + 140 * number), line, "black", font)
    save(ticket, root / "roll/Screenshot.png")
    with serving(root / "library", root / "roll", "--text") as client:
        eventually(lambda: client.get("/v1/search?text=booking").json()["results"])
        wait_until_idle(client)
        yield client


def test_the_text_of_a_picture_can_be_copied_and_its_match_is_marked(visit, camera_roll):
    page = visit(camera_roll, permissions=["clipboard-read", "clipboard-write"])
    search(page, "KX4729OP")  # One letter differs, so only the server knows which line it is.
    tile(page, "Screenshot").click()
    expect(page.locator("#picture-text div")).to_have_text(LINES)
    expect(page.locator("#picture-text mark")).to_have_text(LINES[1])
    expect(page.get_by_role("img", name="Where the search matched")).to_have_count(1)
    assert_accessible(page)
    button(page, "Copy text").click()
    expect(page.locator("#toast")).to_have_text("Copied.")
    assert page.evaluate("navigator.clipboard.readText()").splitlines() == LINES
