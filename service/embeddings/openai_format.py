"""Vectors for texts and pictures, in the shape of OpenAI's embeddings API."""

import base64
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, field_validator

from indexer.encoders.protocol import Encoder, Vectors, unit
from indexer.encoders.wrappers import check_shortening
from indexer.errors import LikenessError
from indexer.library import Library
from service.input_picture import InputPicture
from service.schemas import LONGEST_TEXT, Question

_PICTURE_PREFIXES = ("data:image/", "data:application/octet-stream")


class EmbeddingRequest(Question):
    input: str | Annotated[list[str], Field(min_length=1, max_length=2048)] = Field(
        description="Texts, and pictures as base64 data URLs. Any other URL is just text.",
        examples=[["a dog on a beach"]],
    )
    model: str | None = Field(None, description="Ignored: the library's encoder answers.")
    encoding_format: Literal["float", "base64"] = "float"
    dimensions: int | None = Field(None, ge=1, description="For encoders with Matryoshka vectors.")
    user: str | None = Field(None, description="OpenAI's name for an end user. It is not kept.")

    @field_validator("input", mode="before")
    @classmethod
    def _is_not_tokenized(cls, given: Any) -> Any:
        if isinstance(given, list) and any(isinstance(value, int | list) for value in given):
            raise ValueError(
                "should be texts, not another tokenizer's numbers. In LangChain's "
                "OpenAIEmbeddings, set check_embedding_ctx_length=False"
            )
        return given


class Embedding(BaseModel):
    object: Literal["embedding"] = "embedding"
    index: int
    embedding: list[float] | str


class Usage(BaseModel):
    """Tokens are not counted."""

    prompt_tokens: int = 0
    total_tokens: int = 0


class Embeddings(BaseModel):
    object: Literal["list"] = "list"
    data: list[Embedding]
    model: str
    usage: Usage = Usage()


def embed(library: Library, request: EmbeddingRequest) -> Embeddings:
    encoder = library.encoder()
    check_shortening(encoder, length := request.dimensions or encoder.dimensions)
    inputs = [request.input] if isinstance(request.input, str) else request.input
    texts = [value for value in inputs if not value.startswith(_PICTURE_PREFIXES)]
    for text in texts:
        if not text.strip() or len(text) > LONGEST_TEXT:
            raise LikenessError(
                f"input {inputs.index(text)} must have 1 to {LONGEST_TEXT} characters."
            )
    known = dict(zip(texts, encoder.embed_texts(texts), strict=True)) if texts else {}
    data = []
    for index, value in enumerate(inputs):
        whole = known[value] if value in known else _picture(library, encoder, index, value)
        vector = unit(whole[:length]).astype("<f4")
        packed = request.encoding_format == "base64"
        numbers = base64.b64encode(vector.tobytes()).decode() if packed else vector.tolist()
        data.append(Embedding(index=index, embedding=numbers))
    return Embeddings(data=data, model=library.source().name)


def _picture(library: Library, encoder: Encoder, index: int, url: str) -> Vectors:
    with InputPicture.from_data_url(url, f"input {index}") as picture:
        vector: Vectors = encoder.embed_pictures([picture.prepared(library, encoder).pixels])[0]
    return vector
