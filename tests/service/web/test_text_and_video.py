import pytest
from PIL import Image, ImageDraw, ImageFont
from playwright.sync_api import expect

from tests.service.web.browsing import assert_accessible, button, search, tile
from tests.support.running import eventually, serving, wait_until_idle
from tests.support.samples import save
from tests.support.videos import shots, write_video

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
    breakfast = shots("chelsea", "coffee", seconds=4)
    write_video(root / "roll/breakfast.webm", breakfast, codec="libvpx-vp9")
    unplayable = write_video(root / "roll/launch.avi", shots("grass", "rocket"), codec="mjpeg")
    with serving(root / "library", root / "roll", "--text") as client:
        eventually(lambda: client.get("/v1/search?text=booking").json()["results"])
        wait_until_idle(client)
        client.unplayable = unplayable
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


def test_a_video_plays_from_the_moment_that_matched(visit, camera_roll):
    (best,) = camera_roll.get("/v1/search?q=a cup of coffee&k=1").json()["results"]
    assert 4 <= best["moment"] < 8
    page = visit(camera_roll, "/?q=a+cup+of+coffee")
    expect(tile(page, "breakfast")).to_contain_text(f"0:0{int(best['moment'])} / 0:08")
    expect(tile(page, "breakfast").locator("img")).to_have_attribute("src", best["thumbnail_url"])
    tile(page, "breakfast").click()
    played_from = "document.querySelector('video')?.played"
    for _ in range(2):
        eventually(lambda: page.evaluate(f"{played_from}?.length"))
        assert page.evaluate(f"{played_from}.start(0)") == pytest.approx(best["moment"], abs=0.2)
        page.reload()
    page.keyboard.press("Escape")
    expect(page.locator("video")).to_have_count(0)


def test_a_video_that_the_browser_cannot_play_shows_its_frames(visit, camera_roll):
    page = visit(camera_roll, "/?q=a+rocket&media=video")
    expect(page.locator(".chip")).to_have_text("Videos")
    expect(page.locator("#grid .tile")).to_have_count(2)
    tile(page, "launch").click()
    frames = page.get_by_role("group", name="Frames").get_by_role("button")
    expect(frames.last).to_have_attribute("aria-pressed", "true")
    assert_accessible(page)
    frames.first.click()
    expect(frames.first).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#frames .large img.loaded")).to_be_visible()
    with page.expect_download() as download:
        button(page, "Download it").click()
    assert download.value.path().read_bytes() == camera_roll.unplayable.read_bytes()
