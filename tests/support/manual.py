"""The manual's examples, and a home directory that has the files which they name."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from tests.support.running import LIKENESS, ROOT
from tests.support.samples import CAPTIONS, photo, save

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    """Each fenced block that has a language, as that and its text."""
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def lines_of(script):
    return script.replace("\\\n", " ").splitlines()


def furnish(home, album):
    shutil.copytree(album, home / "Pictures/Albums")
    for name, file in {"chelsea": "pet", "rocket": "holiday", "coffee": "pictures/mug"}.items():
        save(name, home / f"{file}.jpg")
    save(photo("coffee").crop((100, 0, 500, 330)).rotate(20), home / "pictures/mug-top.jpg")
    save("motorcycle_left", home / "pictures/bike.jpg")
    shutil.copy(album / "brick.jpg", home / "Pictures/brick copy.jpg")
    save("coins", home / "card/DCIM/1.jpg")
    rows = [f"Pictures/Albums/{name}.jpg,{caption}" for name, caption in CAPTIONS.items()]
    for table, some in {"labels": rows[:6], "held-out": rows[6:], "marks": rows}.items():
        (home / f"{table}.csv").write_text("\n".join(["file,caption", *some]))
    (home / ".venv").symlink_to(Path(LIKENESS).parents[1])


def run_in(home, library, *line):
    path = os.pathsep.join([os.path.dirname(LIKENESS), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path, "LIKENESS_LIBRARY": str(library)}
    done = subprocess.run(
        line, cwd=home, env=environment, input="y\n", capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, (line, done.stdout, done.stderr)
    return done.stdout
