import errno
import shutil
import time

from watchdog.observers.api import BaseObserver

from indexer.jobs.leases import live_jobs
from service.background.watcher import Watcher
from tests.support.edits import saved
from tests.support.running import eventually, index, serving, wait_until_idle
from tests.support.samples import photo, save


def names(client):
    results = client.get("/v1/search?q=a photo").json()["results"]
    return {path.rpartition("/")[2] for result in results for path in result["paths"]}


def test_changes_are_noticed_and_a_file_is_left_until_it_is_closed(quick, folder):
    frames = [
        photo("chelsea"),
        photo("coffee").resize((451, 300)),
        photo("rocket").resize((451, 300)),
    ]
    animation = saved(frames[0], "GIF", save_all=True, append_images=frames[1:])
    with serving(quick.directory, folder) as client:
        with (folder / "slow.gif").open("wb", buffering=0) as slow:
            slow.write(animation[: len(animation) * 2 // 3])  # Its first frame would decode.
            save("rocket", folder / "new" / "deep" / "a.jpg")
            assert eventually(lambda: names(client)) == {"a.jpg"}
            wait_until_idle(client)
            assert (names(client), client.get("/v1/failures").json()["failed"]) == ({"a.jpg"}, [])
            slow.write(animation[len(animation) * 2 // 3 :])
        eventually(lambda: names(client) == {"a.jpg", "slow.gif"})
        shutil.rmtree(folder / "new")
        eventually(lambda: names(client) == {"slow.gif"})


def test_rescans_stand_in_for_watching_and_write_nothing_while_idle(quick, folder):
    def written():
        files = [file for file in quick.directory.rglob("*") if not file.name.endswith("-shm")]
        return {file: file.stat().st_mtime_ns for file in files}

    with serving(quick.directory, folder, "--no-watch", "--rescan-minutes", 0.005) as client:
        wait_until_idle(client)
        save("rocket", folder / "a.jpg")
        eventually(lambda: names(client))
        wait_until_idle(client)
        before = written()
        time.sleep(2)
        assert (names(client), written()) == ({"a.jpg"}, before)


def test_both_can_be_turned_off(quick, folder):
    with serving(
        quick.directory, folder, "--no-watch", "--rescan-minutes", 0, "--workers", 1
    ) as client:
        wait_until_idle(client)
        save("rocket", folder / "a.jpg")
        time.sleep(2)
        assert (client.get("/v1/status").json()["jobs"], names(client)) == ([], set())


def test_past_the_systems_limit_on_watches_it_says_so_and_rescans(
    quick, folder, monkeypatch, caplog
):
    def refuse(*_, **__):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    index(quick, folder)
    save("rocket", folder / "a.jpg")
    monkeypatch.setattr(BaseObserver, "schedule", refuse)
    watcher = Watcher(quick, watch=True, rescan_seconds=1e-9)
    watcher.tick()
    watcher.close()
    assert "only rescans" in caplog.text
    assert [job.kind for job in live_jobs(quick.catalog)] == ["scan"]
