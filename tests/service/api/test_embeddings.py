import base64

import numpy as np
import openai
import pytest

from tests.support.running import answer


@pytest.fixture
def embeddings(client):
    with openai.OpenAI(base_url=f"{client.base_url}/v1", api_key="none", max_retries=0) as theirs:
        yield theirs.embeddings


@pytest.mark.parametrize("options", [{}, {"encoding_format": "float"}])
def test_openais_client_gets_the_vectors_that_search_uses(client, embeddings, album, options):
    url = (
        "data:image/jpeg;base64," + base64.b64encode((album / "chelsea.jpg").read_bytes()).decode()
    )
    found = embeddings.create(model="any", input=[url, "a cat"], **options)
    picture, text = (np.array(entry.embedding) for entry in found.data)
    best = client.get("/v1/search?q=a cat").json()["results"][0]
    assert picture @ text == pytest.approx(best["score"], abs=0.005)


@pytest.mark.parametrize(
    "wrong",
    [{"input": ""}, {"input": [1, 2]}, {"input": "data:image/png;base64,AAAA"}, {"dimensions": 9}],
)
def test_a_bad_request_is_refused(embeddings, wrong):
    with pytest.raises(openai.UnprocessableEntityError):
        embeddings.create(**{"model": "any", "input": "a cat", **wrong})


def test_labels_are_ranked_alike_over_http_and_on_the_command_line(client, indexed, album):
    labels, upload = ["dog", "cat", "teapot"], {"file": (album / "chelsea.jpg").read_bytes()}
    found = client.post("/v1/classify", files=upload, data={"labels": labels}).json()
    assert (found["labels"][0]["label"], found["labels"][0]["probability"] > 0.9) == ("cat", True)
    assert sum(label["probability"] for label in found["labels"]) == pytest.approx(1)
    options = [f"--label={label}" for label in labels]
    assert found == answer(indexed.directory, "classify", album / "chelsea.jpg", *options)
    worded = {"labels": labels, "templates": ["a photo of a {}"]}
    best = client.post("/v1/classify", files=upload, data=worded).json()["labels"][0]
    searched = client.get("/v1/search?q=a photo of a cat").json()["results"][0]
    assert best["score"] == pytest.approx(searched["score"], abs=0.005)
    assert client.post("/v1/classify", files=upload, data={"labels": [" "]}).status_code == 422


def test_a_sentence_steers_a_picture_search(client, album):
    upload = {"file": (album / "grass.jpg").read_bytes()}
    plain, steered = (
        {
            result["path"]: result["score"]
            for result in client.post(url, files=upload).json()["results"]
        }
        for url in ("/v1/search/image", "/v1/search/image?q=a cup of coffee")
    )
    assert max(plain, key=lambda path: steered[path] - plain[path] / 2**0.5).endswith("coffee.jpg")
