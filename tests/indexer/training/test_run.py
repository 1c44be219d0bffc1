import random
from contextlib import contextmanager
from pathlib import Path

import pytest
from PIL import Image, ImageDraw

from indexer.encoders.sources import resolve
from indexer.errors import LikenessError
from indexer.training import loop
from indexer.training.examples import load_examples
from indexer.training.recipes import FROM_SCRATCH
from indexer.training.run import Plan, train
from tests.support.running import answer, refusal
from tests.support.samples import save

FASHION = Path("/usr/share/datasets/fashion-mnist")


@contextmanager
def silent(_):
    yield lambda *_: None


def shapes(folder, each):
    """Three colours by three shapes, in folders named for them."""
    jitter = random.Random(0)
    for colour in ("red", "green", "blue"):
        for name, sides in (("triangle", 3), ("square", 4), ("circle", 40)):
            for number in range(each):
                picture = Image.new("RGB", (32, 32), "white")
                circle = (16 + jitter.uniform(-2, 2), 16, jitter.uniform(10, 14))
                ImageDraw.Draw(picture).regular_polygon(circle, sides, fill=colour)
                save(picture, folder / f"{colour} {name}" / f"{number}.png")
    return folder


@pytest.mark.parametrize(
    "options",
    [{}, {"loss": "sigmoid"}, {"hard_negatives": 2, "batch": 4}, {"matryoshka": (8,)}],
    ids=str,
)
def test_the_toy_trains_to_a_perfect_match(library, folder, tmp_path, options):
    metrics = train(library, Plan(shapes(folder, 1), tmp_path / "out", options=options), silent)
    assert metrics["verdict"] == "unmeasured"
    assert metrics["training"]["after"] == {"accuracy": 1, "precision@1": 1}


def test_a_trained_model_serves_like_any_other(folder, tmp_path):
    library, out = tmp_path / "library", tmp_path / "out"
    answer(library, "train", shapes(folder, 1), "--out", out, "--matryoshka", 16)
    assert {file.suffix for file in out.iterdir()} == {".json", ".safetensors", ".html"}
    assert (out / "report.html").read_text().count("data:image/png") == 3
    answer(library, "index", folder, "--encoder", out, "--dimensions", 16)
    best = answer(library, "search", "Please show me BLUE circles")["results"][0]
    assert best["path"] == str(folder / "blue circle/0.png")
    assert "knows none of the words" in refusal(library, "search", "zebra")


def test_an_interrupted_run_ends_with_the_same_weights(library, folder, tmp_path, monkeypatch):
    @contextmanager
    def interrupting(label):
        def watch(done, _):
            seen.append(done if label == "Training" else 0)
            if seen[-1] == 7:
                raise KeyboardInterrupt

        yield watch

    def plan(name, seed=0):
        return Plan(folder, tmp_path / name, options={"steps": 12, "batch": 8, "seed": seed})

    seen = []
    shapes(folder, 3)
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        train(library, plan("resumed"), interrupting)
    train(library, plan("resumed"), interrupting)
    train(library, plan("whole"), silent)
    train(library, plan("other", seed=1), silent)
    resumed, whole, other = (
        (tmp_path / name / "model.safetensors").read_bytes()
        for name in ("resumed", "whole", "other")
    )
    assert [step for step in seen if step] == list(range(1, 13))
    assert resumed == whole != other


def test_no_photo_is_on_both_sides_of_the_split(library, folder):
    shapes(folder, 5)
    rows = [
        f"{file.parent.name}/{file.name},{word} {file.parent.name}"
        for file in folder.glob("*/*")
        for word in ("a", "one")
    ]
    (folder / "pairs.csv").write_text("\n".join(["file,caption", *rows]))
    examples = load_examples(library, folder / "pairs.csv", FROM_SCRATCH, None, ())
    held, taught = (set(pairs[:, 0].tolist()) for pairs in (examples.validation, examples.training))
    assert held
    assert held.isdisjoint(taught)
    limited = load_examples(library, folder / "pairs.csv", FROM_SCRATCH, 20, ()).record()
    assert len(limited.trained_on) == 18
    assert limited.trained_on | limited.held_out == set(examples.pictures.ids)


def test_a_test_split_is_never_trained_on(library, folder):
    shapes(folder / "train", 2)
    shapes(folder / "test", 1)  # Its first picture is also the training split's first.
    examples = load_examples(library, folder, FROM_SCRATCH, None, ())
    tested, taught = (set(pairs[:, 0].tolist()) for pairs in (examples.test, examples.training))
    assert (len(tested), len(examples.captions)) == (9, 9)
    assert len(taught) < 18
    assert tested.isdisjoint(taught)


def test_tuning_text_embeds_nothing_again_and_keeps_the_space(tiny, folder, tmp_path):
    library, out = tmp_path / "library", tmp_path / "out"
    answer(library, "index", shapes(folder, 3), "--encoder", tiny / "clip")
    # A random model gives all texts nearly one vector, so it takes a sharper loss to part them.
    sharp = ("--temperature", 0.005, "--rate", 0.01, "--validation", 0)
    metrics = answer(library, "train", folder, "--out", out, "--from", tiny / "clip", *sharp)
    assert metrics["training"]["after"]["accuracy"] > metrics["training"]["before"]["accuracy"]
    evaluate = ("evaluate", folder, "--k", 3, "--with-training-photos")
    gap = answer(library, *evaluate, "--compare", out)["comparison"]["ndcg@3"]
    assert 0 < gap["low"] <= gap["difference"] <= gap["high"]
    assert answer(library, "index", "--encoder", out)["embedded"] == 0
    assert "was trained on the photos" in refusal(library, "evaluate", folder)
    assert answer(library, *evaluate)["mean"]["ndcg@3"] == gap["other"]


def test_tuning_pictures_too_makes_a_new_space(quick, tiny, folder, tmp_path):
    answer(quick.directory, "index", shapes(folder, 1))
    options = {"steps": 100, "rate": 0.02, "penalty": 0}
    plan = Plan(folder, tmp_path / "out", resolve(str(tiny / "clip")), True, options=options)
    metrics = train(quick, plan, silent)["training"]
    assert metrics["after"]["accuracy"] > metrics["before"]["accuracy"]
    assert answer(quick.directory, "index", "--encoder", tmp_path / "out")["embedded"] == 9


def test_a_folder_with_other_files_is_not_written_to(library, folder):
    with pytest.raises(LikenessError, match="not empty"):
        train(library, Plan(shapes(folder, 1), folder), silent)


@pytest.mark.system
def test_the_preset_reproduces_the_reference_experiment(library, tmp_path):
    table = train(library, Plan(FASHION, tmp_path / "out", reference=True), silent)
    table = table["reference experiment"]
    assert 0.86 < table["accuracy after training"] < 0.89
    assert table["loss, floor"] == pytest.approx(2.584, abs=0.02)
    assert table["loss, last 20 steps"] == pytest.approx(2.934, abs=0.05)
    assert table["trained without sneakers: accuracy on sneakers"] < 0.02
