from indexer.encoders.openvino.tower import Tower
from service.input_picture import InputPicture
from service.search.requests import ComposedSearch, PictureSearch, TextSearch
from service.search.searches import search_by_picture, search_by_terms, search_by_text


def test_a_repeated_query_or_its_next_page_runs_no_model(indexed, album, monkeypatch):
    runs, embed = [], Tower.embed
    monkeypatch.setattr(Tower, "embed", lambda *given: runs.append(1) or embed(*given))
    picture = InputPicture.at(album / "grass.jpg")
    for search in (
        lambda **page: search_by_text(indexed, TextSearch(q="a lawn in May", **page)),
        lambda **page: search_by_picture(indexed, picture, PictureSearch(q="in June", **page)),
        lambda **page: search_by_terms(indexed, ComposedSearch(terms=[{"text": "hay"}], **page)),
    ):
        runs.clear()
        first = search(k=4)
        assert runs
        runs.clear()
        assert (search(k=4), len(search(k=4, offset=4).results), runs) == (first, 4, [])
