"""The page with a disk that is really unmounted, files that it may not read, and HTTPS in front."""

import http.client
import http.server
import shutil
import ssl
import subprocess
import threading
from contextlib import closing, contextmanager

import pytest
from playwright.sync_api import expect

from tests.service.web.browsing import TOKEN, button, heading, poll, sign_in, tile, tiles
from tests.support.running import LIKENESS, eventually, finished, serving, wait_until_idle
from tests.support.samples import save

pytestmark = pytest.mark.system

# The disk is mounted in the server's own namespace. Then it becomes a user with no privileges.
_MOUNT_AND_RUN = 'mount --bind disk mounted && exec unshare --user --map-user=1000 "$@"'


@pytest.fixture(scope="module")
def unprivileged(tmp_path_factory):
    root = tmp_path_factory.mktemp("mounts").resolve()
    (root / "mounted").mkdir()
    shutil.copy(save("coffee", root / "disk/coffee.jpg"), root / "disk/coffee again.jpg")
    save("coins", root / "home/coins.jpg")
    program = ["unshare", "--mount", "sh", "-c", _MOUNT_AND_RUN, "sh", LIKENESS]
    words = "mounted", "home", "--no-watch"
    with serving(root / "library", *words, program=program, cwd=root) as client:
        eventually(lambda: client.get("/v1/status").json()["files"] == 3)
        wait_until_idle(client)
        client.root = root
        yield client


def rescan(server, page):
    finished(server, server.post("/v1/scans"))
    poll(page)


def test_an_unmounted_disks_photos_stay_and_its_duplicates_are_said_to_be_left_out(
    visit, unprivileged
):
    disk, mounted = unprivileged.root / "disk", unprivileged.root / "mounted"
    inside = ["nsenter", "--mount", "--target", str(unprivileged.server.pid)]
    photos, duplicates = visit(unprivileged), visit(unprivileged, "/?view=duplicates&kind=exact")
    expect(duplicates.locator(".group")).to_have_count(1)

    subprocess.run([*inside, "umount", mounted], check=True)
    rescan(unprivileged, photos)
    expect(tile(photos, "coffee")).to_contain_text("Offline")
    expect(tiles(photos)).to_have_count(2)
    expect(duplicates.locator("#duplicates-gaps")).to_contain_text("mounted is offline")
    expect(duplicates.locator(".group")).to_have_count(0)
    expect(heading(duplicates, "None of this kind")).to_be_hidden()

    subprocess.run([*inside, "mount", "--bind", disk, mounted], check=True)
    rescan(unprivileged, photos)
    expect(tile(photos, "coffee")).not_to_contain_text("Offline")
    expect(duplicates.locator(".group")).to_have_count(1)


def test_files_that_the_servers_user_may_not_read_are_named_until_it_may(visit, unprivileged):
    secret = save("brick", unprivileged.root / "home/secret.jpg")
    closed = save("grass", unprivileged.root / "home/closed/lawn.jpg").parent
    for path in (secret, closed):
        path.chmod(0)
    page = visit(unprivileged, "/?view=library")
    rescan(unprivileged, page)
    expect(page.locator("#failures strong")).to_have_text(["closed", "secret.jpg"])
    for failure in page.locator("#failures li").all():
        expect(failure).to_contain_text("permission", ignore_case=True)
    for path in (secret, closed):
        path.chmod(0o700)
    rescan(unprivileged, page)
    expect(page.locator("#failures-card")).to_be_hidden()
    expect(page.locator("#library-summary")).to_contain_text("4 photos")


@contextmanager
def https_in_front_of(server, directory, added_headers):
    """A reverse proxy that keeps the browser's `Host`. Gives its address."""

    class Proxy(http.server.BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            with closing(http.client.HTTPConnection("127.0.0.1", server.base_url.port)) as behind:
                behind.request(self.command, self.path, body, {**self.headers, **added_headers})
                response = behind.getresponse()
                self.send_response_only(response.status)
                for name, value in response.getheaders():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(response.read())

        do_GET = do_POST = do_DELETE = forward

    certificate = directory / "localhost.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost".split()
    subprocess.run([*make, "-keyout", certificate, "-out", certificate], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        proxy.socket = tls.wrap_socket(proxy.socket, True, do_handshake_on_connect=False)
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield f"https://localhost:{proxy.server_port}"
        finally:
            proxy.shutdown()


@pytest.mark.parametrize("added_headers", [{"X-Forwarded-Proto": "https"}, {}])
def test_behind_an_https_proxy_the_cookie_is_secure_and_works(
    visit, locked, tmp_path, added_headers
):
    with https_in_front_of(locked, tmp_path, added_headers) as address:
        options = {"base_url": address, "ignore_https_errors": True}
        page = visit(locked, "/?view=library", refusals=[401], **options)
        sign_in(page, TOKEN)
        expect(page.locator("#library-summary")).to_contain_text("photos")
        (cookie,) = page.context.cookies()
        assert (cookie["secure"], cookie["httpOnly"], cookie["sameSite"]) == (True, True, "Strict")
        button(page, "Sign out").click()
        expect(heading(page, "Sign in to Likeness")).to_be_visible()
        assert page.context.cookies() == []
        page.close()
