from indexer.analysers.runner import pending_counts, run_analysers
from indexer.analysers.text.text_analyser import TextAnalyser, choose_text_reading
from indexer.catalog.database import count_rows
from indexer.catalog.schema import picture_texts
from indexer.catalog.text_index import lines_of
from indexer.jobs.progress import JobProgress
from indexer.system.fingerprints import photo_id_of
from tests.support.lettering import page
from tests.support.running import answer, index
from tests.support.samples import save


def test_a_library_reads_by_default_and_remembers_being_told_not_to(quick, folder):
    save("chelsea", folder / "cat.jpg")
    index(quick, folder)
    for wanted, pending in [(None, 1), (False, 0), (None, 0), (True, 1), (None, 1)]:
        choose_text_reading(quick, wanted)
        assert pending_counts(quick)["text"] == pending


def test_the_commands_turn_it_on_and_filter_by_it(quick, folder):
    save(page("Total 3.40"), folder / "receipt.png")
    save("chelsea", folder / "cat.jpg")
    answer(quick.directory, "index", folder, "--text")
    (found,) = answer(quick.directory, "search", "--text", "total")["results"]
    assert found["path"] == str(folder / "receipt.png")


def test_the_text_goes_when_its_photo_does(quick, folder, monkeypatch):
    monkeypatch.setattr(TextAnalyser, "_readers", 1)  # As in a small container.
    save("chelsea", folder / "cat.jpg")
    photo_id = photo_id_of(str(save(page("PIN 482019"), folder / "secret.png")))
    choose_text_reading(quick, True)

    def stored():
        index(quick, folder)
        run_analysers(quick, JobProgress(), ["text"])
        with quick.catalog.read() as db:
            lines = [each.texts for each in lines_of(db, [photo_id]).values()]
            return lines, count_rows(db, picture_texts)

    assert stored() == ([("PIN 482019",)], 1)
    (folder / "secret.png").unlink()
    assert stored() == ([], 0)
