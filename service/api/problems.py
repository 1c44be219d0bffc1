"""Every error as an RFC 9457 problem document."""

import logging
import os
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from pydantic import BaseModel, Field, ValidationError
from starlette.exceptions import HTTPException

from indexer.catalog.scope import OutOfScopeError
from indexer.errors import LikenessError, NotFoundError, UnavailableError
from indexer.library import Library
from service.console import plain
from service.monitoring.job_status import QueueFullError
from service.schemas import explain

log = logging.getLogger(__name__)

CANNOT_ANSWER = "The server cannot answer just now. Try again soon."

_MEDIA_TYPE = "application/problem+json"
_ADVICE = {
    404: "There is no such route. /docs lists them.",
    405: "This route does not take that method. /docs lists the ones it does.",
}


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="What happened, and what to do next.")


_DOCUMENTED = {"content": {_MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}}
PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "The request cannot be met as it stands.", **_DOCUMENTED},
    503: {"description": "Not ready. Try again after `Retry-After` seconds.", **_DOCUMENTED},
}


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=plain(detail))
    return Response(body.model_dump_json(), status, headers, _MEDIA_TYPE)


def document_problems(app: FastAPI) -> None:
    """Adds the schema that PROBLEMS refers to. Given the model, FastAPI calls it plain JSON."""
    build = app.openapi

    def with_problem() -> dict[str, Any]:
        document = build()
        document["components"]["schemas"]["Problem"] = Problem.model_json_schema()
        return document

    app.openapi = with_problem  # type: ignore[method-assign]


def _without_paths(error: LikenessError, library: Library) -> str:
    """For a token. A fault of the server's own may name its database, its model or its files."""
    if isinstance(error, UnavailableError) and not isinstance(error, QueueFullError):
        log.warning("%s", error)
        return CANNOT_ANSWER
    detail = str(error).replace(str(library.directory), "the library")
    if os.sep in detail and (source := library.source()).directory:
        return detail.replace(source.name, "this encoder")
    return detail


def answer_errors_as_problems(app: FastAPI) -> None:
    @app.exception_handler(LikenessError)
    async def ours(request: Request, error: LikenessError) -> Response:
        detail = str(error)
        if request.user and request.user.scope.restricted:
            detail = _without_paths(error, request.app.state.library)
        if isinstance(error, UnavailableError):
            return problem(503, detail, {"Retry-After": "2"})
        if isinstance(error, OutOfScopeError):
            return problem(403, detail)
        return problem(404 if isinstance(error, NotFoundError) else 422, detail)

    @app.exception_handler(OSError)
    async def disk(_: Request, error: OSError) -> Response:
        log.error("%s", error)
        detail = f"The server's disk failed it: {error.strerror}. Try again once that is mended."
        return problem(503, detail, {"Retry-After": "30"})

    @app.exception_handler(ValidationError)
    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        return problem(422, explain(error.errors()))

    @app.exception_handler(HTTPException)
    async def refused(_: Request, error: HTTPException) -> Response:
        return problem(
            error.status_code, _ADVICE.get(error.status_code, error.detail), error.headers
        )

    @app.exception_handler(Exception)
    async def unexpected(_: Request, __: Exception) -> Response:
        return problem(500, "Likeness has a fault. The server's log has the details.")
