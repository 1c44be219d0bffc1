"""The main flows in Debian's Firefox, which Playwright cannot drive. Mozilla's Marionette does."""

import os
import shutil
import socket
import zipfile

import pytest
from marionette_driver import By, keys
from marionette_driver.marionette import Marionette

from tests.service.web.browsing import ids_in
from tests.support.running import eventually
from tests.support.samples import save
from tests.support.videos import shots, write_video

pytestmark = pytest.mark.system

KEYS = keys.Keys


class Firefox:
    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads

    def visit(self, server, path="/"):
        self.driver.navigate(str(server.base_url.join(path)))

    def read(self, selector, name="textContent"):
        """That property of each element that is not hidden."""
        script = """const [selector, name] = arguments;
          return [...document.querySelectorAll(selector)]
            .filter((node) => node.checkVisibility()).map((node) => node[name]);"""
        return self.driver.execute_script(script, [selector, name])

    def expect(self, selector, values, name="textContent"):
        eventually(lambda: self.read(selector, name) == values)

    def find(self, selector):
        eventually(lambda: self.read(selector))
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def press(self, *pressed):
        self.driver.get_active_element().send_keys(*pressed)

    def choose(self, input_id, file):
        self.driver.find_element(By.ID, input_id).send_keys(str(file))

    def downloaded(self, name):
        """Firefox makes an empty file at once, and moves the whole one over it."""
        file = self.downloads / name
        eventually(lambda: file.exists() and file.stat().st_size)
        return file


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    assert program, "Firefox is not on PATH. Install it: apt-get install firefox-esr"
    scratch = tmp_path_factory.mktemp("firefox")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    preferences = {
        "browser.download.dir": str(scratch),
        "browser.download.folderList": 2,
        "browser.download.alwaysOpenPanel": False,
    }
    driver = Marionette(
        bin=os.path.realpath(program),
        port=port,
        headless=True,
        prefs=preferences,
        workspace=str(scratch),
        gecko_log=str(scratch / "gecko.log"),
    )
    try:
        driver.start_session({"strictFileInteractability": False})
        driver.set_window_rect(width=1280, height=900)
        yield Firefox(driver, scratch)
    finally:
        driver.cleanup()


def test_searching_viewing_and_downloading(firefox, home, pictures):
    firefox.visit(home)
    firefox.expect("#grid img.loaded", ["IMG"] * 9, "tagName")
    firefox.find("#query").send_keys("a cat", KEYS.ENTER)
    ranking = ids_in(home.get("/v1/search?q=a cat"))
    firefox.expect("#grid .tile > a", [f"?photo={photo_id}" for photo_id in ranking], "search")
    firefox.find("#grid .tile > a").click()
    firefox.expect("#preview", [451], "naturalWidth")
    firefox.press(KEYS.ARROW_RIGHT)
    firefox.press(KEYS.ARROW_LEFT)
    firefox.expect("#viewer-title", ["cat.jpg"])
    firefox.press(KEYS.ESCAPE)
    firefox.expect("#viewer", [])

    firefox.press(KEYS.SPACE)
    firefox.expect("#selection-count", ["1 selected"])
    firefox.find("#download-selection").click()
    archive = zipfile.ZipFile(firefox.downloaded("photos.zip"))
    assert archive.read("cat.jpg") == (pictures / "pets/cat.jpg").read_bytes()


def test_looking_a_picture_up_and_comparing_duplicates(firefox, home, pictures):
    firefox.visit(home)
    firefox.choose("picture-file", pictures / "rocket.heic")
    firefox.expect("#lookup strong", ["Already in your library"])
    firefox.visit(home, "/?view=duplicates&kind=copy")
    firefox.find(".member button").click()
    firefox.expect(".pane img", [512, 384], "naturalWidth")
    firefox.find("#toggle-zoom").click()
    firefox.expect(".pane img", [512, 512], "width")


def test_jumping_to_a_year(firefox, archive):
    firefox.visit(archive)
    firefox.find("#scrubber [value='2022']").click()
    firefox.expect("#scrubber [aria-current=true]", ["2022"])
    assert "December 2022" in firefox.read("#grid h2")


def test_uploading_hiding_and_restoring(firefox, live, tmp_path):
    firefox.visit(live, "/?view=library")
    file = save("moon", tmp_path / "moon.png")
    firefox.choose("upload-files", file)
    firefox.expect("#uploads strong", ["1 photo added"])
    firefox.visit(live, "/?words=moon")
    firefox.find("#grid .tile > a").click()
    firefox.find("#viewer-hide").click()
    firefox.expect("#viewer", [])
    firefox.find("nav [data-view=library]").click()
    firefox.expect("#hidden-photos strong", ["moon.png"])
    firefox.find("#hidden-photos button").click()
    firefox.expect("#hidden-card", [])


def test_playing_a_video(firefox, live, shelf):
    write_video(shelf.path / "clip.webm", shots("chelsea", "coffee"), codec="libvpx-vp9")
    shelf.scan()
    firefox.visit(live, shelf.url(q="a cup of coffee"))
    firefox.find("#grid .tile > a").click()
    firefox.expect("#player", [320], "videoWidth")
    assert firefox.read("#player", "currentTime")[0] >= 2
