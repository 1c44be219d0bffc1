from typing import Annotated

from fastapi import Form

from service.api.dependencies import ReadyLibrary, UploadedPicture
from service.api.request_limits import LARGEST_JSON_WITH_PICTURES, LARGEST_UPLOAD
from service.api.strict_route import api_router
from service.embeddings import classification
from service.embeddings.classification import Classification, Labels
from service.embeddings.openai_format import EmbeddingRequest, Embeddings, embed

router = api_router("The shared space")


@router.post("/classify", max_body_size=LARGEST_UPLOAD, form_limits={"max_fields": 1100})
def classify(
    library: ReadyLibrary,
    picture: UploadedPicture,
    labels: Annotated[list[str], Form(description="Labels, captions or prompts; repeat it.")],
    templates: Annotated[list[str] | None, Form(description="Such as `a photo of a {}`.")] = None,
) -> Classification:
    """Rank your own texts for a picture."""
    return classification.classify(
        library, picture, Labels(labels=labels, templates=templates or [])
    )


@router.post("/embeddings", max_body_size=LARGEST_JSON_WITH_PICTURES)
def create_embeddings(library: ReadyLibrary, request: EmbeddingRequest) -> Embeddings:
    """Unit vectors for texts and pictures. OpenAI's client works against this route."""
    return embed(library, request)
