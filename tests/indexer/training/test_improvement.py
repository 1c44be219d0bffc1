import numpy as np
import pytest

from indexer.training.improvement import accuracy_gain, verdict
from service.cli.train_command import _as_text


def metrics_of(before, after, precision=(0.5, 0.5)):
    scores = {
        "pictures": len(before),
        "before": {"accuracy": np.mean(before), "precision@1": precision[0]},
        "after": {"accuracy": np.mean(after), "precision@1": precision[1]},
        "accuracy gain": accuracy_gain(before, after),
    }
    return {"validation": scores, "verdict": verdict({"validation": scores})}


@pytest.mark.parametrize(
    ("metrics", "expected"),
    [
        (metrics_of([0, 0], [1, 1]), "unclear"),
        (metrics_of([1] * 30, [1] * 30), "unclear"),
        (metrics_of([0] * 10 + [1] * 20, [1] * 30), "better"),
        (metrics_of([0] * 10 + [1] * 20, [1] * 30, precision=(0.9, 0.5)), "unclear"),
        (metrics_of([1] * 30, [0] * 10 + [1] * 20), "worse"),
    ],
)
def test_a_model_is_recommended_only_if_its_interval_is_above_zero(metrics, expected, tmp_path):
    text = _as_text(metrics, tmp_path, pretrained=True)
    assert metrics["verdict"] == expected
    assert "95% interval" in text
    assert ("Use it" in text) == (expected == "better")


@pytest.mark.parametrize("pictures", [3, 10, 100])
def test_the_interval_covers_the_true_gain(pictures):
    random, covered = np.random.default_rng(0), 0
    for _ in range(1000):
        before, after = (random.binomial(1, chance, pictures).tolist() for chance in (0.6, 0.8))
        gain = accuracy_gain(before, after)
        covered += gain["low"] <= 0.2 <= gain["high"]
    assert covered >= 930
