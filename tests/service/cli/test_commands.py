import os
import re
import shutil
import socket
import sys

import pytest

from tests.support.running import LIKENESS, answer, command, refusal
from tests.support.samples import CAPTIONS, save


def test_index_reports_a_bad_file_and_exits_zero(tmp_path, folder):
    save("chelsea", folder / "cat.jpg")
    (folder / "[red]\x1b.jpg").touch()
    report = answer(tmp_path / "library", "index", folder)
    assert (report["added"], report["embedded"]) == (1, 1)
    assert report["failed"] == [{"path": f"{folder}/[red]\x1b.jpg", "reason": "the file is empty"}]
    summary = command(tmp_path / "library", "index").stdout
    assert "[red]\\x1b.jpg: the file is empty" in summary
    assert "0 added (0 embedded), 1 unchanged, 0 missing, 1 failed" in summary


def test_json_is_the_same_as_the_routes(indexed, client, album):
    assert answer(indexed.directory, "status") == client.get("/v1/status").json()
    found = answer(indexed.directory, "search", "a cat", "--k", 3)
    assert found == client.get("/v1/search?q=a cat&k=3").json()
    found = answer(indexed.directory, "search", "--like", album / "coins.jpg")
    upload = {"file": (album / "coins.jpg").read_bytes()}
    assert found == client.post("/v1/search/image", files=upload).json()


def test_evaluate_reads_a_table_of_bare_names(indexed, tmp_path):
    rows = [f"{name}.jpg;{caption};1" for name, caption in CAPTIONS.items()]
    rows += ["coins.jpg;A CAT;0", "coins.jpg;a unicorn;0"]
    (tmp_path / "labels.csv").write_text("\n".join(["File;Query;Relevance", *rows]))
    found = answer(indexed.directory, "evaluate", tmp_path / "labels.csv", "--k", 1)
    assert found["mean"] == pytest.approx(
        dict.fromkeys(["precision@1", "recall@1", "ndcg@1", "mrr"], 8 / 9)
    )


def test_evaluate_reads_folders_of_copies_and_names_a_stranger(indexed, album, folder):
    (folder / "a cat").mkdir()
    shutil.copy(album / "chelsea.jpg", folder / "a cat" / "tom.jpg")
    assert re.search(r"\nmrr +1.000\n", command(indexed.directory, "evaluate", folder).stdout)
    save("moon", folder / "a cat" / "coins.jpg")
    assert str(folder / "a cat" / "coins.jpg") in refusal(indexed.directory, "evaluate", folder)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["index", "/no/such/folder"], "/no/such/folder does not exist"),
        (["index"], "no folders yet"),
        (["search", " "], "is empty"),
        (["search", "--term", "cat"], "WEIGHT:TEXT"),
        (["search", "cat", "--k", "0"], "k: Input should be greater"),
        (["search", "--like", "/no/such.jpg"], "no file /no/such.jpg"),
        (["evaluate", "/no/such.csv"], "Cannot read /no/such.csv"),
    ],
)
def test_bad_input_gets_one_clear_line(tmp_path, words, message):
    assert message in refusal(tmp_path / "library", *words)


@pytest.mark.system
def test_no_network_on_first_use_is_explained(tmp_path, album):
    with socket.socket() as deaf:  # Bound and not listening, so connections are refused.
        deaf.bind(("127.0.0.1", 0))
        environment = {
            **os.environ,
            "HF_ENDPOINT": f"http://127.0.0.1:{deaf.getsockname()[1]}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "LIKENESS_CACHE": str(tmp_path / "cache"),
        }
        message = refusal(tmp_path / "library", "serve", album, "--port", 0, env=environment)
    assert "The first run needs the network" in message


@pytest.mark.parametrize(
    ("word", "heavy"), [("--help", set()), ("status", set()), ("search", {"faiss", "openvino"})]
)
def test_a_command_imports_only_the_runtimes_that_it_needs(indexed, word, heavy):
    words = [word, "a cat"] if word == "search" else [word]
    done = command(
        indexed.directory, *words, program=[sys.executable, "-X", "importtime", LIKENESS]
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert imported & {"faiss", "openvino", "torch", "transformers", "cv2"} == heavy
