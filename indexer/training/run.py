"""One training run, from captioned pictures to a directory that holds an encoder and its report."""

import hashlib
import io
import json
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
from PIL import Image

from indexer.encoders.loading import load_encoder
from indexer.encoders.sources import TRAINED, Source
from indexer.errors import LikenessError
from indexer.jobs.progress import ProgressCallback
from indexer.library import Library
from indexer.media.preprocessing import Fit
from indexer.reports.html_report import Gallery, Tile, write_report
from indexer.training import recipes, reference_experiment
from indexer.training.examples import FASHION_SIDE, Examples, is_fashion, load_examples
from indexer.training.improvement import accuracy_gain, explained, verdict
from indexer.training.loop import CHECKPOINT, Learner, fit
from indexer.training.plots import plots
from indexer.training.recipes import Recipe
from indexer.training.towers import BothSides, FromScratch, TextSide, Towers
from indexer.training.training_record import read_record, write_record
from indexer.training.validation_metrics import SplitScores, measure

Progress = Callable[[str], AbstractContextManager[ProgressCallback]]

_FASHION_FOR_PRETRAINED = 1000
_MOST_EPOCHS = 60
_LEAST_STEPS = 200
_CAPTIONS_SHOWN = 10
_RESULTS_SHOWN = 8


@dataclass(frozen=True)
class Plan:
    pairs: Path
    out: Path
    base: Source | None = None
    tune_pictures: bool = False
    reference: bool = False
    limit: int | None = None
    leave_out: tuple[str, ...] = ()
    options: dict[str, Any] = field(default_factory=dict)
    """Fields of the recipe that the user set."""


@dataclass(frozen=True)
class _Outcome:
    examples: Examples
    recipe: Recipe
    learner: Learner
    measured: dict[str, tuple[SplitScores, SplitScores]]
    """Before and after, for each split. The report shows the last."""


def train(library: Library, plan: Plan, progress_bar: Progress) -> dict[str, Any]:
    """Returns what it writes to `metrics.json`."""
    start = time.monotonic()
    _check(plan)
    plan.out.mkdir(parents=True, exist_ok=True)
    outcome = _run_once(library, plan, progress_bar, plan.out / CHECKPOINT)
    learner, recipe = outcome.learner, outcome.recipe
    metrics: dict[str, Any] = {
        split: {
            "pictures": len(after.pictures),
            "before": before.figures(),
            "after": after.figures(),
            "by caption": _accuracy_by_caption(outcome.examples, after),
        }
        for split, (before, after) in outcome.measured.items()
    }
    for split in metrics.keys() - {"training"}:
        before, after = (scores.correct.tolist() for scores in outcome.measured[split])
        metrics[split]["accuracy gain"] = accuracy_gain(before, after)
    metrics["verdict"] = verdict(metrics)
    if plan.reference and isinstance(learner.towers, FromScratch):
        second = replace(plan, leave_out=(reference_experiment.LEFT_OUT,))
        second_outcome = _run_once(library, second, progress_bar, plan.out / ".second-run")
        _, without = second_outcome.measured["test"]
        metrics["reference experiment"] = reference_experiment.table(
            learner.towers.model, learner.history, *outcome.measured["test"], without
        )
    metrics |= {"recipe": asdict(recipe), "seconds": round(time.monotonic() - start, 1)}
    (plan.out / "metrics.json").write_text(json.dumps(metrics, indent=2))
    _report(plan, outcome, metrics)
    write_record(plan.out, outcome.examples.record() | read_record(plan.base))
    learner.towers.save(plan.out, float(learner.scale.detach()), bool(recipe.matryoshka))
    for name in (CHECKPOINT, ".second-run"):
        (plan.out / name).unlink(missing_ok=True)
    return metrics


def _accuracy_by_caption(examples: Examples, measured: SplitScores) -> dict[str, float]:
    captions = (examples.captions[number] for number in measured.captions)
    return dict(zip(captions, measured.by_caption(measured.correct).tolist(), strict=True))


def _check(plan: Plan) -> None:
    own_files = {CHECKPOINT, "metrics.json"}
    names = {file.name for file in plan.out.glob("[!.]*")}
    if TRAINED in names or (names and not names & own_files):
        raise LikenessError(f"{plan.out} is not empty. Give --out a new directory.")
    if plan.reference and (plan.base or not is_fashion(plan.pairs)):
        raise LikenessError(
            "The reference preset trains from nothing, on a Fashion-MNIST directory."
        )
    if plan.base and plan.base.remote:
        raise LikenessError("A hosted encoder cannot be tuned. Give --from one that runs here.")
    if plan.tune_pictures and not (plan.base and (plan.base.files() / "config.json").exists()):
        raise LikenessError("--tune-pictures needs --from with a CLIP, SigLIP or SigLIP 2 model.")


def _run_once(library: Library, plan: Plan, progress_bar: Progress, checkpoint: Path) -> _Outcome:
    recipe, fashion = _recipe(plan), is_fashion(plan.pairs)
    limit = plan.limit or (_FASHION_FOR_PRETRAINED if fashion and plan.base else None)
    examples = load_examples(library, plan.pairs, recipe, limit, plan.leave_out)
    if "steps" not in plan.options and not plan.base:
        enough = max(_LEAST_STEPS, _MOST_EPOCHS * len(examples.training) // recipe.batch)
        recipe = replace(recipe, steps=min(recipe.steps, enough))
    torch.manual_seed(recipe.seed)
    with progress_bar("Reading") as on_progress:
        towers = _towers(library, plan, examples, recipe, on_progress)
    if any(not 0 < length < towers.dimensions for length in recipe.matryoshka):
        raise LikenessError(f"Each --matryoshka length must be below {towers.dimensions}.")
    splits = {"validation": examples.validation, "test": examples.test}
    splits = {name: pairs for name, pairs in splits.items() if len(pairs)}
    splits = splits or {"training": examples.training}
    before = {name: measure(towers, examples, pairs) for name, pairs in splits.items()}
    about = (recipe, plan.base, plan.tune_pictures, examples.captions, examples.pictures.ids)
    run = hashlib.sha256(repr(about).encode() + examples.training.numpy().tobytes()).hexdigest()
    with progress_bar("Training") as on_progress:
        learner = fit(towers, examples, recipe, checkpoint, run, on_progress)
    measured = {
        name: (before[name], measure(towers, examples, pairs)) for name, pairs in splits.items()
    }
    return _Outcome(examples, recipe, learner, measured)


def _recipe(plan: Plan) -> Recipe:
    if plan.base:
        return replace(
            recipes.BOTH_SIDES if plan.tune_pictures else recipes.TEXT_SIDE, **plan.options
        )
    recipe = recipes.REFERENCE if plan.reference else recipes.FROM_SCRATCH
    if is_fashion(plan.pairs):
        recipe = replace(recipe, side=FASHION_SIDE)
    if plan.options.get("loss") == "sigmoid":
        recipe = replace(recipe, temperature=0.1)
    return replace(recipe, **plan.options)


def _towers(
    library: Library, plan: Plan, examples: Examples, recipe: Recipe, on_progress: ProgressCallback
) -> Towers:
    if plan.base is None:
        return FromScratch(examples, recipe, plan.reference, on_progress)
    with closing(load_encoder(plan.base, library.model_cache, library.workers)) as base:
        return (BothSides if plan.tune_pictures else TextSide)(
            examples, base, plan.base, on_progress
        )


def _report(plan: Plan, outcome: _Outcome, metrics: dict[str, Any]) -> None:
    examples = outcome.examples
    split, (_, final) = list(outcome.measured.items())[-1]
    shown = final.right.sum(0).argsort(descending=True, stable=True)[:_CAPTIONS_SHOWN].sort().values
    names = [examples.captions[number] for number in final.captions[shown]]
    queries = [examples.sentences[number] for number in examples.sentence(final.captions[shown])]
    rows = [
        [f"{name}, {len(after.pictures):,} {part} pictures", value, after.figures()[name]]
        for part, (before, after) in outcome.measured.items()
        for name, value in before.figures().items()
    ]
    tables: dict[str, list[list[Any]]] = {"Before and after": [["", "before", "after"], *rows]}
    if experiment := metrics.get("reference experiment"):
        tables["The reference experiment"] = [["", "measured"], *map(list, experiment.items())]
    write_report(
        plan.out / "report.html",
        title=f"Training on {plan.pairs.resolve().name}",
        summary=[
            f"From {plan.base.name if plan.base else 'nothing'}: {len(examples.training):,} pairs, "
            f"{outcome.recipe.steps:,} steps, {outcome.recipe.loss} loss, "
            f"seed {outcome.recipe.seed}. "
            f"Plots and results are of the {split} pictures.",
            explained(metrics),
        ],
        tables=tables,
        plots=plots(outcome.learner.history, final, shown, names, queries),
        galleries={
            "Top results": [
                _gallery(examples, final, column, query)
                for column, query in zip(shown.tolist(), queries, strict=True)
            ]
        },
    )


def _gallery(examples: Examples, measured: SplitScores, column: int, query: str) -> Gallery:
    scores, rows = measured.cosines[:, column].topk(min(_RESULTS_SHOWN, len(measured.pictures)))
    pictures = examples.pictures.pixels(measured.pictures[rows].tolist(), Fit("within", 160))
    tiles = []
    for score, row, pixels in zip(scores, rows, pictures, strict=True):
        Image.fromarray(pixels).save(jpeg := io.BytesIO(), "JPEG", quality=90)
        tiles.append(Tile(jpeg.getvalue(), bool(measured.right[row, column]), f"{score:.2f}"))
    return Gallery(query, f"precision@{measured.depth} {measured.precision[column]:.2f}", tiles)
