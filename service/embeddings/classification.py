"""Ranks the caller's texts for a picture: labels, captions or prompts alike."""

from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field

from indexer.encoders.protocol import unit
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
    """With templates, a label's vector is the mean of the sentences made from it."""
    encoder = library.encoder()
    (vector,) = encoder.embed_pictures([picture.prepared(library, encoder.fit).pixels])
    labels, templates = list(dict.fromkeys(question.labels)), question.templates or ["{}"]
    texts = encoder.embed_texts(
        [template.replace("{}", label) for label in labels for template in templates]
    )
    scores = np.einsum(
        "ld,d->l", unit(texts.reshape(len(labels), len(templates), -1).sum(1)), vector
    )
    odds = np.exp(encoder.scale * (scores.astype(float) - scores.max()))
    return Classification(
        labels=[
            RankedLabel(
                label=labels[index], score=scores[index], probability=odds[index] / odds.sum()
            )
            for index in np.argsort(-scores, kind="stable")
        ]
    )
