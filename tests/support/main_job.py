"""The main job as one program: `python -m tests.support.main_job LIKENESS FOLDER LIBRARY`."""

import io
import sys
from pathlib import Path

from tests.support.lettering import page
from tests.support.running import answer, eventually, serving, wait_until_idle


def main_job(likeness, album, library, **options):
    options["program"] = [likeness]
    assert answer(library, "index", album, **options)["embedded"] == 8
    with serving(library, "--text", **options) as client:
        wait_until_idle(client)
        best = client.get("/v1/search?q=a cat").json()["results"][0]
        upload = {"file": client.get(best["thumbnail_url"]).content}
        again = client.post("/v1/search/image", files=upload).json()["results"][0]
        assert best["path"] == again["path"] == str(album / "chelsea.jpg")
        for url, mark in (
            ("/docs", "swagger-ui"),
            ("/", "/web/main.js"),
            ("/web/main.js", "import"),
        ):
            assert mark.lstrip("/") in client.get(url).raise_for_status().text
        page("Booking 48213").save(ticket := io.BytesIO(), "PNG")
        client.post("/v1/photos", files={"files": ("ticket.png", ticket.getvalue())})
        eventually(lambda: client.get("/v1/search?text=48213").json()["results"])


if __name__ == "__main__":
    main_job(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
