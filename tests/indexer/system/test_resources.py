import pytest

from indexer.system import resources


@pytest.mark.parametrize(
    ("files", "cores", "workers"),
    [
        ({"cpu.max": "max 100000", "memory.max": "max"}, 16, 16),
        ({"cpu.max": "250000 100000"}, 3, 3),
        ({"app/cpu.max": "max 100000", "cpu.max": "50000 100000"}, 1, 1),
        ({"app/memory.max": str(2 * 2**30)}, 16, 3),
        ({"cpu/cpu.cfs_quota_us": "200000", "cpu/cpu.cfs_period_us": "100000"}, 2, 2),
        ({"memory/memory.limit_in_bytes": "1000000"}, 16, 1),
    ],
)
def test_a_containers_limits_bound_the_workers(tmp_path, monkeypatch, files, cores, workers):
    for name, text in {"own": "0::/app\n", **files}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(resources, "CGROUPS", tmp_path)
    monkeypatch.setattr(resources, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(resources.os, "sched_getaffinity", lambda _: range(16), raising=False)
    assert (resources.usable_cores(), resources.default_workers()) == (cores, workers)
