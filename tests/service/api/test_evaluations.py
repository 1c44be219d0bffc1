import pytest


def test_scores_come_from_the_ranking_that_search_gives(client, album):
    ranking = client.get("/v1/search?q=a cat").json()["results"]
    queries = [
        {"text": "a cat", "relevant": [str(album / "chelsea.jpg"), ranking[0]["id"]]},
        {"text": "a cat", "relevant": [ranking[4]["id"]]},
        {"text": "a cat", "relevant": []},
    ]
    found = client.post("/v1/evaluations", json={"k": [1, 2], "queries": queries}).json()
    assert [
        (query["precision@2"], query["recall@1"], query["mrr"]) for query in found["queries"]
    ] == [
        (0.5, 1, 1),
        (0, 0, 0.2),
        (0, 0, 0),
    ]
    assert found["queries"][0]["top"] == [result["id"] for result in ranking[:2]]
    assert found["mean"]["mrr"] == pytest.approx(0.4)


def test_a_relevant_photo_that_is_not_in_the_library_is_named(client):
    queries = [{"text": "a cat", "relevant": ["/nowhere/tom.jpg"]}]
    response = client.post("/v1/evaluations", json={"queries": queries})
    assert response.status_code == 422
    assert "/nowhere/tom.jpg" in response.json()["detail"]


def test_the_caller_chooses_the_photos_and_learns_what_share_was_judged(client, album):
    def judged(queries, **options):
        found = client.post("/v1/evaluations", json={"k": [8], "queries": queries, **options})
        return found.json()["ranked"]["photos"], found.json()["judged"]["8"]

    cat, coins, grass = (str(album / f"{name}.jpg") for name in ("chelsea", "coins", "grass"))
    captions = [{"text": "a cat", "relevant": [cat]}, {"text": "money", "relevant": [coins]}]
    assert judged(captions) == (8, 2 / 8)
    assert judged(captions, among="labelled") == (2, 1)
    assert judged(captions, words="coins") == (1, 1)
    marks = [{**captions[0], "grades": {grass: 0}}, captions[1]]
    assert judged(marks) == (8, 1.5 / 8)


@pytest.mark.parametrize(("plain", "way"), [(False, "staged"), (True, "plain")])
def test_an_evaluation_searches_as_asked_and_says_how(client, plain, way):
    text = '"chelsea" launch pad'
    searched = client.get("/v1/search", params={"q": text, "plain": plain}).json()
    asked = {"k": [8], "plain": plain, "queries": [{"text": text, "relevant": []}]}
    found = client.post("/v1/evaluations", json=asked).json()
    assert found["search"] == way
    assert found["queries"][0]["top"] == [result["id"] for result in searched["results"]]
    assert found["queries"][0]["understood"] == searched["understood"]
    assert bool(searched["understood"]) != plain
