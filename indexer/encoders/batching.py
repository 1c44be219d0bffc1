"""Gathers the single pictures that many threads bring into the large batches that a GPU wants."""

import queue
import threading
from collections.abc import Sequence
from concurrent.futures import Future

import numpy as np

from indexer.encoders.protocol import Embedding, Encoder, Pixels, Vectors
from indexer.encoders.wrappers import Wrapper


class Batching(Wrapper):
    """A batch is whatever came while the last one ran, so nothing waits for one to fill."""

    def __init__(self, base: Encoder) -> None:
        super().__init__(base)
        self._waiting: queue.SimpleQueue[tuple[Pixels, Future[Embedding]] | None] = (
            queue.SimpleQueue()
        )
        self._feeder = threading.Thread(target=self._feed, daemon=True)
        self._feeder.start()

    def embed_pictures(self, pictures: Sequence[Pixels]) -> Vectors:
        return np.stack([embedding.vector for embedding in self.embed_with_regions(pictures)])

    def embed_with_regions(self, pictures: Sequence[Pixels]) -> list[Embedding]:
        answers: list[Future[Embedding]] = [Future() for _ in pictures]
        for request in zip(pictures, answers, strict=True):
            self._waiting.put(request)
        return [answer.result() for answer in answers]

    def embed_texts(self, texts: Sequence[str]) -> Vectors:
        return self._base.embed_texts(texts)

    def close(self) -> None:
        """Call it once no thread is waiting."""
        self._waiting.put(None)
        self._feeder.join()
        super().close()

    def _feed(self) -> None:
        while first := self._waiting.get():
            more = min(self._waiting.qsize(), self.batch - 1)
            others = filter(None, (self._waiting.get() for _ in range(more)))
            pictures, answers = zip(first, *others, strict=True)
            try:
                embeddings = self._base.embed_with_regions(pictures)
                for answer, embedding in zip(answers, embeddings, strict=True):
                    answer.set_result(embedding)
            except Exception as error:  # It belongs to the threads that asked.
                for answer in answers:
                    answer.set_exception(error)
