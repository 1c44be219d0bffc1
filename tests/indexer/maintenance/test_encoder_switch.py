import shutil

from tests.support.running import answer, refusal, serving
from tests.support.samples import save


def test_a_running_server_follows_a_move_and_moving_back_embeds_nothing(tiny, album, tmp_path):
    library, mine = tmp_path / "library", shutil.copytree(tiny / "clip", tmp_path / "mine")
    assert answer(library, "index", album, "--encoder", mine)["embedded"] == 8
    shutil.rmtree(mine)
    with serving(library) as client:
        before = client.get("/v1/search?q=a cat").json()
        assert answer(library, "index", "--encoder", tiny / "naflex")["embedded"] == 8
        assert client.get("/v1/status").json()["encoder"] == str(tiny / "naflex")
        after = client.get("/v1/search?q=a cat").json()
        assert len(after["results"]) == 8
        assert after != before
        assert answer(library, "index", "--encoder", tiny / "clip")["embedded"] == 0
        assert client.get("/v1/search?q=a cat").json() == before


def test_the_old_encoder_stays_while_a_disk_is_offline(quick, tiny, tmp_path):
    for name in ("chelsea", "coffee"):
        answer(quick.directory, "index", save(name, tmp_path / name / "a.jpg").parent)
    (tmp_path / "coffee").rename(tmp_path / "unplugged")
    assert "1 photos are offline" in refusal(quick.directory, "index", "--encoder", tiny / "naflex")
    assert len(answer(quick.directory, "search", "a cat")["results"]) == 2
    assert quick.source().name == str(tiny / "clip")
    (tmp_path / "unplugged").rename(tmp_path / "coffee")
    assert answer(quick.directory, "index", "--encoder", tiny / "naflex")["embedded"] == 1
