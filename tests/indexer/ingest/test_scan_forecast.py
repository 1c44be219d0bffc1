import pytest

from indexer.analysers.text.text_analyser import choose_text_reading
from indexer.encoders.sources import BEST, DEFAULT
from indexer.ingest import scan_forecast
from indexer.jobs.progress import JobProgress


@pytest.fixture
def said(library, monkeypatch):
    """What is logged in a scan of so many files, at one a second after a minute's start."""

    def scan(count, source=DEFAULT):
        lines, progress = [], JobProgress()
        progress.expect(count)
        with monkeypatch.context() as patch:
            patch.setattr(scan_forecast.log, "info", lines.append)
            patch.setattr("time.monotonic", lambda: progress.done and 60 + progress.done)
            for _ in scan_forecast.with_forecast(range(count), library, source, progress):
                progress.advance()
        assert progress.done == count
        return lines

    return scan


def test_only_a_long_scan_says_how_long_it_will_take(said, library):
    choose_text_reading(library, False)
    assert said(20) == []
    (line,) = said(606)
    assert "600 files will take about 10 minutes" in line
    assert "text" not in line
    assert "--encoder" not in line


def test_a_very_long_scan_names_what_is_left_out_and_the_quicker_model(said, library):
    choose_text_reading(library, True)
    (line,) = said(7300)
    assert all(part in line for part in ("2 hours", "text in pictures is not", "--encoder fast"))


def test_a_switch_of_encoders_promises_no_results_before_its_end(said):
    assert "searched at once" in said(606)[0]
    (line,) = said(606, BEST)
    assert "old encoder" in line
    assert "at once" not in line
