import zipfile

import pytest
from playwright.sync_api import expect

from tests.service.web.browsing import PHONE, assert_accessible, button, ids, search, tile, tiles
from tests.support.running import finished
from tests.support.samples import save

pytestmark = pytest.mark.system


def selected(page):
    checked = page.locator(".tile:has([aria-checked=true]) > a")
    return checked.evaluate_all("(links) => links.map((link) => link.search.split('=')[1])")


def test_a_range_of_photos_downloads_as_one_zip_that_names_what_is_offline(visit, home, pictures):
    page = visit(home)
    listing = ids(page)
    tile(page, "astronaut.jpg, 24").get_by_role("checkbox").click()
    tile(page, "motorcycle").click(modifiers=["Shift"])
    assert selected(page) == listing[2:6]
    tile(page, "lawn").click()
    search(page, "a cat")
    tile(page, "cat.jpg").click()
    expect(page.locator("#selection-count")).to_have_text("4 selected")
    assert_accessible(page)
    with page.expect_download() as download:
        button(page, "Download").click()
    expect(page.locator("#toast")).to_contain_text("1 photo is offline or gone: motorcycle.jpg")
    archive = zipfile.ZipFile(download.value.path())
    assert len(archive.namelist()) == 4
    assert archive.read("cat.jpg") == (pictures / "pets/cat.jpg").read_bytes()
    assert b"motorcycle.jpg" in archive.read("Left out.txt")


def test_the_keyboard_selects_one_a_range_or_all(visit, archive):
    page = visit(archive, "/?taken_from=2023-10", refusals=[404])
    listing = ids(page)
    tiles(page).first.focus()
    for key in ("Space", "ArrowRight", "ArrowRight", *["Shift+ArrowRight"] * 3, "Shift+ArrowLeft"):
        page.keyboard.press(key)
    assert selected(page) == [listing[0], *listing[2:5]]
    page.keyboard.press("Enter")
    expect(page.locator("#viewer")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator("#viewer")).to_be_hidden()
    expect(page.locator("#selection-count")).to_have_text("4 selected")
    page.keyboard.press("Control+a")
    expect(page.locator("#selection-count")).to_have_text("316 selected")
    page.keyboard.press("Escape")
    expect(page.locator("#selection")).to_be_hidden()


def test_hidden_photos_are_listed_and_come_back(visit, live, shelf):
    files = [shelf.add(name, f"{name}.jpg") for name in ("coffee", "coins", "brick")]
    shelf.scan()
    # The viewer may still be asking about a photo as it is hidden.
    page = visit(live, shelf.url(), [404], viewport=PHONE, has_touch=True, is_mobile=True)
    ids(page)
    box, screen = tile(page, "coffee").bounding_box(), page.context.new_cdp_session(page)
    finger = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
    screen.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [finger]})
    expect(page.locator("#selection-count")).to_have_text("1 selected")
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    tile(page, "coins").tap()
    expect(button(page, "Delete")).to_be_hidden()
    button(page, "Hide").tap()
    expect(tiles(page)).to_have_count(1)
    button(page, "Undo").tap()
    expect(tiles(page)).to_have_count(3)

    tile(page, "brick").tap()
    button(page, "Hide").tap()
    expect(page.locator("#viewer-title")).to_contain_text("co")
    button(page, "Close").tap()
    page.get_by_role("link", name="Library").tap()
    expect(page.locator("#hidden-photos li")).to_contain_text(["brick.jpg"])
    page.locator("#hidden-photos").scroll_into_view_if_needed()
    expect(page.locator("#hidden-photos img.loaded")).to_have_count(1)
    button(page, "Restore").tap()
    expect(page.locator("#hidden-card")).to_be_hidden()
    assert len(live.get("/v1/search", params={"folder": str(shelf.path)}).json()["results"]) == 3
    assert all(file.exists() for file in files)


def test_an_upload_is_deleted_only_once_that_is_confirmed(visit, live, tmp_path):
    upload = {"files": ("old camera.png", save("camera", tmp_path / "camera.png").read_bytes())}
    (file,) = finished(live, live.post("/v1/photos", files=upload))["files"]
    page = visit(live, f"/?photo={file['id']}", refusals=[404])
    expect(page.locator("#facts .file")).to_have_text("old camera.pngUploads")
    button(page, "Delete").click()
    question = page.get_by_role("alertdialog", name="Delete 1 uploaded photo?")
    assert_accessible(page)
    button(question, "Cancel").click()
    assert live.get(f"/v1/photos/{file['id']}/file").status_code == 200
    button(page, "Delete").click()
    button(question, "Delete").click()
    expect(page.locator("#toast")).to_have_text("1 photo deleted.")
    assert list(live.library.glob("originals/**/old camera.png")) == []


def test_an_item_is_called_by_its_title(visit, live, tmp_path):
    picture = {"file": save("page", tmp_path / "page.png").read_bytes()}
    metadata = {"metadata": '{"Title": "An old page"}'}
    item = live.put("/v1/items/sku-1", files=picture, data=metadata).raise_for_status().json()
    page = visit(live, f"/?photo={item['id']}")
    expect(page.locator("#viewer-title")).to_have_text("An old page")
    expect(page.locator("#facts")).not_to_contain_text(item["id"])
    page.close()
    live.delete("/v1/items/sku-1").raise_for_status()
