import json
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from service.cli.options import JsonOption, LibraryOption, named_encoder, open_library


def train(
    pairs: Annotated[
        Path, Argument(help="A table of file and caption, a folder of classes, or Fashion-MNIST.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="A new directory, or an interrupted run's.")],
    base: Annotated[
        str | None, Option("--from", metavar="E", help="An encoder to tune. Default: from nothing.")
    ] = None,
    tune_pictures: Annotated[
        bool, Option("--tune-pictures", help="With --from, tune the picture side too.")
    ] = False,
    preset: Annotated[Literal["reference"] | None, Option(help="The reference experiment.")] = None,
    loss: Annotated[Literal["infonce", "sigmoid"] | None, Option(help="Default: infonce.")] = None,
    temperature: Annotated[
        float | None, Option(min=0.005, help="A fixed temperature. Default: learned.")
    ] = None,
    hard_negatives: Annotated[
        int | None, Option(min=0, help="Wrong captions to mine for each picture.")
    ] = None,
    matryoshka: Annotated[
        list[int] | None, Option(help="A shorter length that vectors should work at; repeat it.")
    ] = None,
    false_negatives: Annotated[
        bool | None,
        Option(
            "--merge-positives/--no-merge-positives", help="Count false negatives as positives."
        ),
    ] = None,
    steps: Annotated[int | None, Option(min=1)] = None,
    batch: Annotated[int | None, Option(min=2)] = None,
    rate: Annotated[float | None, Option(min=0, help="The peak learning rate.")] = None,
    side: Annotated[
        int | None, Option(min=8, max=128, help="From nothing: pixels a side. Default: 32.")
    ] = None,
    validation: Annotated[
        float | None, Option(min=0, max=0.9, help="The share of photos held out. Default: 0.1.")
    ] = None,
    limit: Annotated[int | None, Option(min=2, help="Use at most this many pictures.")] = None,
    leave_out: Annotated[
        list[str] | None, Option(metavar="CAPTION", help="Measure on it, but do not train on it.")
    ] = None,
    seed: Annotated[int, Option(min=0, max=2**32)] = 0,
    as_json: JsonOption = False,
    directory: LibraryOption = None,
) -> None:
    """Train an encoder on captioned pictures, or teach a pretrained one your words."""
    from indexer.encoders.torch import require_torch

    require_torch("Training")
    from indexer.training import run
    from service.console import plain, progress_bar

    options: dict[str, Any] = {
        "loss": loss,
        "temperature": temperature,
        "learn_temperature": None if temperature is None else False,
        "hard_negatives": hard_negatives,
        "matryoshka": matryoshka and tuple(matryoshka),
        "false_negatives": false_negatives,
        "steps": steps,
        "batch": batch,
        "rate": rate,
        "side": side,
        "validation": validation,
        "seed": seed,
    }
    with open_library(directory) as library:
        plan = run.Plan(
            pairs.expanduser(),
            out.expanduser(),
            named_encoder(base, None),
            tune_pictures,
            reference=preset is not None,
            limit=limit,
            leave_out=tuple(leave_out or ()),
            options={name: value for name, value in options.items() if value is not None},
        )
        metrics = run.train(library, plan, progress_bar)
    print(json.dumps(metrics) if as_json else plain(_as_text(metrics, out, base is not None)))


def _as_text(metrics: dict[str, Any], out: Path, pretrained: bool) -> str:
    from indexer.training.improvement import explained

    lines = [
        f"{name} on {scores['pictures']:,} {split} pictures: "
        f"{before:.3f} -> {scores['after'][name]:.3f}"
        for split in ("training", "validation", "test")
        if (scores := metrics.get(split))
        for name, before in scores["before"].items()
    ]
    lines += [
        f"{value:7.3f}  {name}" for name, value in metrics.get("reference experiment", {}).items()
    ]
    lines += [explained(metrics), f"Report: {out / 'report.html'}"]
    if metrics["verdict"] == "better" and pretrained:
        lines.append(f"Use it: likeness index --encoder {out}")
    else:  # From nothing, the model has only been compared with its random start.
        lines.append(f"Compare it with your encoder: likeness evaluate LABELS --compare {out}")
    return "\n".join(lines)
