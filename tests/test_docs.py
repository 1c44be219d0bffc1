"""Nothing that a user can reach is missing from the manual, and its examples work."""

import http.server
import re
import shlex
import sys
import threading
from functools import partial

import pytest
import typer.main

from service.cli.commands import app
from service.settings import Settings
from tests.support.browser import chromium
from tests.support.manual import PAGES, examples, furnish, lines_of, run_in
from tests.support.running import ROOT, answer, serving, wait_until_idle

COMMANDS = typer.main.get_command(app).commands
# These need another machine, a key or many minutes. Other tests do what they do, on stand-ins.
NOT_RUN = re.compile(
    r"^(make|pytest|dask) |docker compose|likeness (serve|move-catalog)|--scheduler|gemini|fashion"
    r"|google/siglip-base"
)


def named_in(text):
    """What is set as code, whole. `k` is not documented by `keep_original`."""
    return set(re.findall(r"`([^`\n]+)`", re.sub(r"^```.*?^```", "", text, flags=re.M | re.S)))


def rows_of(page):
    """What a page's tables have a row for."""
    cells = re.findall(r"^\| (.*?) \|", (ROOT / page).read_text(), re.MULTILINE)
    return named_in("\n".join(cells))


def test_the_routes_documented_are_the_routes_served(client):
    paths = client.get("/openapi.json").json()["paths"]
    served = {f"{method.upper()} {path}" for path in paths for method in paths[path]}
    assert {row for row in rows_of("docs/api.md") if re.match("[A-Z]+ /", row)} == served


def test_the_commands_and_settings_documented_are_those_that_exist():
    rows = rows_of("docs/command-line.md")
    assert {row.split()[1] for row in rows if row.startswith("likeness ")} == set(COMMANDS)
    settings = {f"LIKENESS_{name.upper()}" for name in Settings.model_fields}
    assert {row for row in rows if row.startswith("LIKENESS_")} == settings


def test_every_query_parameter_is_documented(client):
    paths = client.get("/openapi.json").json()["paths"]
    parameters = {
        parameter["name"]
        for path in paths.values()
        for route in path.values()
        for parameter in route.get("parameters", [])
        if parameter["in"] == "query"
    }
    named = set().union(*(named_in(page.read_text()) for page in PAGES))
    assert parameters - {code.lstrip("?").partition("=")[0] for code in named} == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_have_the_options_shown(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]
    for line in (row for kind, text in examples(page) if kind == "sh" for row in lines_of(text)):
        if match := re.search(r"\blikeness ([a-z-]+)([^>]*)", line):
            command, words = COMMANDS[match[1]], shlex.split(match[2])
            if hasattr(command, "commands"):
                command, words = command.commands[words[0]], words[1:]
            command.make_context(match[1], words)


@pytest.mark.system
def test_the_examples_run(tmp_path, album):
    home, library, ran = tmp_path / "home", tmp_path / "library", 0
    furnish(home, album)
    answer(library, "index", home / "Pictures")
    places = {
        "~": home,
        "/media/card": home / "card",
        "LIBRARY": library,
        "BACKUP": home / "backup",
    }
    (home / "backup").mkdir()
    with serving(library) as client:
        places["localhost:8000"] = client.base_url.netloc.decode()
        for page in (page for page in PAGES if page.name != "items.md"):
            for kind, text in examples(page):
                for written, real in places.items():
                    text = text.replace(written, str(real))
                if kind == "python":
                    run_in(home, library, sys.executable, "-c", text)
                for line in lines_of(text) if kind == "sh" else ():
                    if not NOT_RUN.search(line):
                        run_in(home, library, "sh", "-c", line.replace("curl", "curl --fail"))
                        ran += 1
        wait_until_idle(client)
    assert (ran > 15, answer(home / "backup", "check")["photos"]) == (True, 8)


@pytest.mark.system
def test_the_shop_guide_works_from_the_table_to_the_browser(tmp_path, album, monkeypatch):
    home, library = tmp_path / "home", tmp_path / "library"
    furnish(home, album)
    table, load, serve, back_end, front_end = (text for _, text in examples(ROOT / "docs/items.md"))
    (home / "products.csv").write_text(table)
    run_in(home, library, "sh", "-c", load)

    files = partial(http.server.SimpleHTTPRequestHandler, directory=home)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), files) as shop:
        threading.Thread(target=shop.serve_forever, daemon=True).start()
        origin = f"http://localhost:{shop.server_port}"
        for name, value in re.findall(
            r"(\w+)=(\S+)", serve.replace("https://shop.example", origin)
        ):
            monkeypatch.setenv(name, value)
        with serving(library) as client, chromium() as browser:
            address = client.base_url.netloc.decode()
            run_in(home, library, sys.executable, "-c", back_end.replace("localhost:8000", address))
            page = browser.new_page()
            page.goto(origin)
            page.add_script_tag(content=front_end.replace("localhost:8000", address))
            shown = page.evaluate("""async () => Promise.all((await search("a motorbike")).map(
                async (image) => (await image.decode(), [image.alt, image.naturalWidth])))""")
        shop.shutdown()
    assert (shown[0], len(shown)) == (["Road motorcycle", 512], 3)
