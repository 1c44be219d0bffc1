"""An encoder that runs on torch, in a process of its own, away from FAISS."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from indexer.encoders.protocol import TRAITS, Embedding, Encoder, Pixels, Vectors
from indexer.errors import UnavailableError
from indexer.system.processes import ChildDiedError, ChildProcess
from indexer.system.resources import usable_cores

# Named, not imported: importing any of them imports torch.
REFERENCE = "indexer.encoders.torch.reference:ReferenceEncoder"
HALF = "indexer.encoders.torch.gpu:GpuEncoder"
SMALL = "indexer.encoders.torch.small:SmallEncoder"
SENTENCE_TRANSFORMER = "indexer.encoders.torch.sentence_transformer:SentenceTransformerEncoder"


class IsolatedEncoder(Encoder):
    def __init__(self, kind: str, model: Path, *options: str) -> None:
        self._recipe = (kind, model, *options)
        self._child = ChildProcess()
        try:
            vars(self).update({name: self._ask(name) for name in TRAITS})
        except BaseException:
            self.close()
            raise

    def embed_pictures(self, pictures: Sequence[Pixels]) -> Vectors:
        vectors: Vectors = self._ask("embed_pictures", pictures)
        return vectors

    def embed_with_regions(self, pictures: Sequence[Pixels]) -> list[Embedding]:
        embeddings: list[Embedding] = self._ask("embed_with_regions", pictures)
        return embeddings

    def embed_texts(self, texts: Sequence[str]) -> Vectors:
        vectors: Vectors = self._ask("embed_texts", texts)
        return vectors

    def embed_together(self, text: str, picture: Pixels) -> Vectors:
        vector: Vectors = self._ask("embed_together", text, picture)
        return vector

    def close(self) -> None:
        self._child.close()

    def _ask(self, member: str, *arguments: object) -> Any:
        try:
            return self._child.run(_answer, self._recipe, member, *arguments)
        except ChildDiedError:
            raise UnavailableError("The encoder's process died. Is there enough memory?") from None


def _answer(recipe: tuple[Any, ...], member: str, *arguments: object) -> Any:
    value = getattr(_built(*recipe), member)
    return value(*arguments) if arguments else value


@cache
def _built(kind: str, *arguments: object) -> Any:
    import torch

    # Dask's workers set OMP_NUM_THREADS to 1, but this one process embeds for all their threads.
    torch.set_num_threads(usable_cores())
    return resolve_name(kind)(*arguments)
