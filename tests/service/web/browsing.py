"""Uses the page as a person does, and reads what it shows."""

import base64
from urllib.parse import parse_qs, urlsplit

from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 360, "height": 740}
MARKUP = '<img src=x onerror=alert(1)> "wall", &amp;'
TOKEN = "open-sesame"

_COLOUR_RULES = ["color-contrast", "link-in-text-block"]
_FINDINGS = """async (only) => {
  await new Promise(requestAnimationFrame);
  // A fade that is half done would be taken for weak contrast.
  for (const animation of document.getAnimations()) animation.finish();
  const { violations } = await axe.run({ resultTypes: ["violations"], preload: false, ...only });
  return violations.filter(({ impact }) => ["serious", "critical"].includes(impact))
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`));
}"""
_VISIBLE_TILES = """() => Object.fromEntries([...document.querySelectorAll("#grid .tile > a")]
  .map((link) => [link.ariaLabel, link.getBoundingClientRect()])
  .filter(([, box]) => box.bottom > document.querySelector("#top").offsetHeight + 52)
  .filter(([, box]) => box.top < innerHeight)
  .map(([label, box]) => [label, [box.left, box.top, box.width].map(Math.round)]))"""
_SEND_FILES = """(target, [kind, files]) => {
  const data = new DataTransfer();
  for (const [name, bytes] of files) {
    const content = Uint8Array.from(atob(bytes), (byte) => byte.charCodeAt(0));
    data.items.add(new File([content], name));
  }
  const options = { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data };
  target.dispatchEvent(new (kind === "paste" ? ClipboardEvent : DragEvent)(kind, options));
}"""


def tiles(page):
    return page.locator("#grid .tile > a")


def tile(page, name):
    return page.locator("#grid .tile").filter(has=page.get_by_role("link", name=name))


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def heading(page, name):
    return page.get_by_role("heading", name=name, exact=True)


def address(page):
    return parse_qs(urlsplit(page.evaluate("location.href")).query)


def settled(page):
    expect(page.locator("#grid")).to_have_attribute("aria-busy", "false")


def ids(page):
    """Of the tiles that exist, in order, once the search in the URL has its answer."""
    settled(page)
    return tiles(page).evaluate_all("(all) => all.map((link) => link.search.split('=')[1])")


def ids_in(response):
    return [photo["id"] for photo in response.raise_for_status().json()["results"]]


def search(page, text):
    page.get_by_role("searchbox").fill(text)
    page.keyboard.press("Enter")
    settled(page)


def send_files(target, kind, *paths):
    """`kind` is paste, dragenter or drop."""
    files = [(path.name, base64.b64encode(path.read_bytes()).decode()) for path in paths]
    target.evaluate(_SEND_FILES, [kind, files])


def assert_accessible(page):
    """In light and dark, at desktop and phone width; nor may the page scroll sideways."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    for size in (PHONE, DESKTOP):
        page.set_viewport_size(size)
        # The schemes differ only in colour.
        for scheme, only in (("dark", {"runOnly": _COLOUR_RULES}), ("light", {})):
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate(_FINDINGS, only) == [], (size, scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]


def poll(page):
    """Has the page ask for the library's status now, and not in a few seconds."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def visible_tiles(page):
    """Where each tile on the screen is, by its label."""
    return page.evaluate(_VISIBLE_TILES)


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")
