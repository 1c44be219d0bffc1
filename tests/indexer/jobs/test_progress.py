from indexer.jobs.progress import JobProgress


def test_the_time_left_follows_the_rate_so_far(monkeypatch):
    progress, estimates = JobProgress(), []
    progress.expect(100)
    for now, steps in [(0, 0), (5, 0), (10, 20), (20, 80)]:
        monkeypatch.setattr("time.monotonic", lambda now=now: now)
        progress.advance(steps)
        estimates.append(progress.seconds_left())
    assert estimates == [None, None, 40, 0]
