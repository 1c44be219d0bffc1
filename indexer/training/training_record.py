"""Which photos a trained encoder has seen, so that an evaluation can leave them out."""

import json
from dataclasses import dataclass
from pathlib import Path

from indexer.encoders.sources import TRAINED, Source
from indexer.errors import LikenessError

RECORD = "training-photos.json"


@dataclass(frozen=True)
class TrainingRecord:
    """Photos by id."""

    trained_on: frozenset[str] = frozenset()
    held_out: frozenset[str] = frozenset()
    """In the training labels, but not learned from."""

    complete: bool = True
    """False if a model was trained before such records were kept."""

    def __or__(self, other: "TrainingRecord") -> "TrainingRecord":
        trained_on = self.trained_on | other.trained_on
        held_out = (self.held_out | other.held_out) - trained_on
        return TrainingRecord(trained_on, held_out, self.complete and other.complete)


def read_record(source: Source | None) -> TrainingRecord:
    """Empty for an encoder that `likeness train` did not make."""
    if not (source and source.directory and Path(source.directory, TRAINED).exists()):
        return TrainingRecord()
    path = Path(source.directory, RECORD)
    try:
        stored = json.loads(path.read_bytes())
        return TrainingRecord(
            frozenset(stored["trained_on"]), frozenset(stored["held_out"]), stored["complete"]
        )
    except FileNotFoundError:
        return TrainingRecord(complete=False)
    except (ValueError, KeyError, TypeError):
        raise LikenessError(f"{path} is damaged. Train the model again.") from None


def write_record(directory: Path, record: TrainingRecord) -> None:
    stored = {
        "trained_on": sorted(record.trained_on),
        "held_out": sorted(record.held_out),
        "complete": record.complete,
    }
    (directory / RECORD).write_text(json.dumps(stored))
