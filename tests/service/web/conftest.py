import os
import re
import shutil
from contextlib import ExitStack

import pillow_heif
import pytest
from PIL import ExifTags, Image
from playwright.sync_api import expect

from indexer.library import Library
from service.settings import Settings
from tests.service.web.browsing import DESKTOP, MARKUP, TOKEN
from tests.service.web.shelf import Shelf
from tests.support.browser import chromium
from tests.support.imported_archive import imported_archive
from tests.support.running import eventually, index, serving, wait_until_idle
from tests.support.samples import photo, save

PATIENCE = 30_000


def _tags(taken, camera=None, in_lisbon=False, caption=None):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{taken} 10:30:00"
    if camera:
        exif[ExifTags.Base.Model] = camera
    if caption:
        exif[ExifTags.Base.ImageDescription] = caption
    if in_lisbon:
        position = {1: "N", 2: (38.0, 43.0, 0.0), 3: "W", 4: (9.0, 8.0, 0.0)}
        exif.get_ifd(ExifTags.IFD.GPSInfo).update(position)
    return {"exif": exif, "quality": 92}


@pytest.fixture(scope="package")
def pictures(tmp_path_factory):
    """Nine photos: one with a twin file, one with a small copy, and one on a disk that will go."""
    root = tmp_path_factory.mktemp("page").resolve()
    home = root / "home"
    save("chelsea", home / "pets/cat.jpg", **_tags("2024:08:20", "Pixel 8", True, "Biscuit <b>"))
    save("coffee", home / "coffee.jpg", **_tags("2024:08:02", "Pixel 8"))
    save("astronaut", home / "astronaut.jpg", **_tags("2023:12:24", "X100V"))
    save(photo("astronaut").resize((384, 384)), home / "small astronaut.jpg", quality=85)
    save("brick", home / f"{MARKUP}.jpg", **_tags("2022:01:05"))
    save("grass", home / 'lawn, "mown"\ntwice.jpg', **_tags("2021:06:01"))
    pillow_heif.from_pillow(photo("rocket")).save(home / "rocket.heic", quality=60)
    save(photo("coins").crop((0, 0, 200, 300)), home / "coins.png")
    shutil.copy(home / "coffee.jpg", home / "coffee again.jpg")
    (home / "broken.jpg").write_text("not a picture")
    save("motorcycle_left", root / "disk/motorcycle.jpg", **_tags("2020:03:03"))
    return home


@pytest.fixture(scope="package")
def home(pictures):
    """A server of the pictures. Tests leave it as they found it."""
    root = pictures.parent
    with Library(root / "library", Settings().cache) as library:
        index(library, pictures, root / "disk")
    (root / "disk").rename(root / "unplugged")
    with serving(root / "library") as client:
        eventually(
            lambda: (
                not all(folder["online"] for folder in client.get("/v1/status").json()["folders"])
            )
        )
        eventually(lambda: not client.get("/v1/duplicates").json()["pending"])
        wait_until_idle(client)
        client.library = root / "library"
        yield client


@pytest.fixture(scope="package")
def archive(tmp_path_factory):
    """A server of 2,000 imported photos."""
    with serving(imported_archive(tmp_path_factory.mktemp("archive"), 2000)) as client:
        yield client


@pytest.fixture(scope="package")
def locked(tmp_path_factory):
    """A server with a token and, at first, no photos. Only the first-run test adds any."""
    directory = tmp_path_factory.mktemp("locked") / "library"
    with serving(directory, env=os.environ | {"LIKENESS_TOKEN": TOKEN}) as client:
        yield client


@pytest.fixture(scope="package")
def live(tmp_path_factory):
    """A server whose library tests change, each in a `shelf`. It scans only when asked."""
    root = tmp_path_factory.mktemp("live").resolve()
    save("gravel", root / "photos/gravel.jpg")  # A folder that is empty would count as offline.
    with serving(root / "library", root / "photos", "--no-watch") as client:
        wait_until_idle(client)
        client.library, client.folder = root / "library", root / "photos"
        yield client


@pytest.fixture
def shelf(live, tmp_path):
    yield Shelf(live, path := live.folder / tmp_path.name)
    shutil.rmtree(path)


@pytest.fixture
def outside_library(live):
    """The live server's library, as a command would open it. A job held here blocks its own."""
    wait_until_idle(live)
    with Library(live.library, Settings().cache) as library:
        yield library


@pytest.fixture(scope="package")
def browser():
    expect.set_options(timeout=PATIENCE)
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens a server's page. Any console error fails the test, but for `refusals`' statuses."""
    errors = []

    def visit(server, path="/", refusals=(), **options):
        def note(message):
            refused = re.match(r"Failed to load resource: \D*?(\d{3}|net::\w+)", message.text)
            if message.type == "error" and not (refused and refused[1] in map(str, refusals)):
                errors.append(f"{message.text} {message.location['url']}")

        options = {
            "viewport": DESKTOP,
            "locale": "en-GB",
            "base_url": str(server.base_url),
        } | options
        page = contexts.enter_context(browser.new_context(**options)).new_page()
        page.set_default_timeout(PATIENCE)
        page.on("console", note)
        page.on("pageerror", lambda error: errors.append(error.stack))
        if path:
            page.goto(path)
        return page

    with ExitStack() as contexts:
        yield visit
    assert errors == []
