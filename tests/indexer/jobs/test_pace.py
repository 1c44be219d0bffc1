import pytest

from indexer.jobs.pace import Pace, in_words


def estimates(monkeypatch, pace, done_by_time):
    for now, done in done_by_time.items():
        monkeypatch.setattr("time.monotonic", lambda now=now: now)
        pace.record(done, 101)
        yield pace.seconds_left()


def test_the_time_before_the_first_step_does_not_count(monkeypatch):
    steps = {0: 0, 60: 1, 61: 3, 70: 21, 110: 101}
    assert list(estimates(monkeypatch, Pace(), steps)) == [None, None, None, 40, 0]


def test_slow_steps_are_foreseen(monkeypatch):
    pace = Pace()
    pace.expect_slow(range(91, 101), 10)
    assert list(estimates(monkeypatch, pace, {0: 1, 10: 11, 140: 96})) == [None, 180, 50]


@pytest.mark.parametrize(
    ("seconds", "words"),
    [
        (1, "1 second"),
        (95, "95 seconds"),
        (1500, "25 minutes"),
        (9100, "2.5 hours"),
        (6e5, "7 days"),
    ],
)
def test_a_time_is_said_in_a_fitting_unit(seconds, words):
    assert in_words(seconds) == words
