import os
import subprocess
import sys

import pytest
from hypothesis import settings

from indexer.library import Library
from indexer.system.resources import lower_priority
from service.settings import Settings
from tests.support.postgresql import running_postgresql
from tests.support.running import ROOT, index, serving, use_encoder, wait_until_idle
from tests.support.samples import CAPTIONS, save

os.environ["LIKENESS_TEXT"] = "false"  # The tests of text in pictures ask for it with --text.

# Indexers lower their own priority. Tests that run beside them must not starve them.
lower_priority()

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--catalog", choices=["sqlite", "postgresql"], default="sqlite")


@pytest.fixture(scope="session")
def postgresql():
    with running_postgresql() as new_database:
        yield new_database


@pytest.fixture(scope="session")
def database(request):
    """Gives each new library's database URL, which for SQLite is None."""
    on_sqlite = request.config.getoption("--catalog") == "sqlite"
    return (lambda: None) if on_sqlite else request.getfixturevalue("postgresql")


@pytest.fixture
def library(tmp_path, database):
    """An empty library."""
    with Library(tmp_path / "library", Settings().cache, database_url=database()) as library:
        yield library


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """A directory of tiny models: clip, naflex and qwen."""
    root = tmp_path_factory.mktemp("tiny")
    subprocess.run([sys.executable, "-m", "tests.support.tiny_models", root], check=True, cwd=ROOT)
    return root


@pytest.fixture
def quick(library, tiny):
    """An empty library on a tiny CLIP, for tests in which no photo's meaning matters."""
    use_encoder(library, tiny / "clip")
    return library


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "photos").mkdir()
    return tmp_path / "photos"


@pytest.fixture(scope="session")
def album(tmp_path_factory):
    """A folder with one photo for each caption. Tests leave it as it is."""
    folder = tmp_path_factory.mktemp("album")
    for name in CAPTIONS:
        save(name, folder / f"{name}.jpg", quality=92)
    return folder


@pytest.fixture(scope="session")
def indexed(tmp_path_factory, album, database):
    """A library of the album, on the real model. Tests leave it as it is."""
    directory = tmp_path_factory.mktemp("indexed") / "library"
    with Library(directory, Settings().cache, database_url=database()) as library:
        index(library, album)
        yield library


@pytest.fixture(scope="session")
def client(indexed):
    with serving(indexed.directory) as client:
        wait_until_idle(client)
        yield client
