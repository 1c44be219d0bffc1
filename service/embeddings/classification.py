"""Ranks the caller's texts for a picture: labels, captions or prompts alike."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from indexer.encoders.protocol import Encoder, Vectors, unit
from indexer.library import Library
from service.input_picture import InputPicture
from service.schemas import Question, Sentence

Template = Annotated[str, Field(max_length=200, pattern=r"\{\}", examples=["a photo of a {}"])]


class Labels(Question):
    labels: list[Sentence] = Field(min_length=1, max_length=1000)
    templates: list[Template] = Field([], max_length=8)


class RankedLabel(BaseModel):
    label: str
    score: float = Field(description="The cosine of the picture and the label.")
    probability: float = Field(description="Among these labels: together they make 1.")


class Classification(BaseModel):
    labels: list[RankedLabel] = Field(description="Best first.")


def classify(library: Library, picture: InputPicture, question: Labels) -> Classification:
    encoder = library.encoder()
    (vector,) = encoder.embed_pictures([picture.prepared(library, encoder).pixels])
    labels, texts = label_vectors(encoder, question)
    scores = np.einsum("ld,d->l", texts, vector)
    chances = probabilities(encoder, scores)
    return Classification(
        labels=[
            RankedLabel(label=labels[index], score=scores[index], probability=chances[index])
            for index in np.argsort(-scores, kind="stable")
        ]
    )


def label_vectors(encoder: Encoder, question: Labels) -> tuple[list[str], Vectors]:
    """The distinct labels. With templates, a label's vector is the mean of its sentences."""
    labels, templates = list(dict.fromkeys(question.labels)), question.templates or ["{}"]
    sentences = [template.replace("{}", label) for label in labels for template in templates]
    vectors = encoder.embed_texts(sentences).reshape(len(labels), len(templates), -1)
    return labels, unit(vectors.sum(1))


def probabilities(encoder: Encoder, cosines: Vectors) -> NDArray[np.float64]:
    """A softmax along the last axis, at the encoder's own temperature."""
    odds = np.exp(encoder.scale * (cosines.astype(float) - cosines.max(-1, keepdims=True)))
    shares: NDArray[np.float64] = odds / odds.sum(-1, keepdims=True)
    return shares
