"""A route that ignores nothing. What it would pass over is refused, with what it wants instead."""

import json
from collections.abc import Callable, Coroutine, Iterable, Mapping
from contextlib import ExitStack, aclosing
from functools import cached_property
from typing import Any, get_args, get_origin

from fastapi import APIRouter, Request, Response, UploadFile, params
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import APIRoute
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException
from starlette.requests import ClientDisconnect

from indexer.errors import LikenessError
from service.api.forms import FileTooLargeError, SharedFileParser
from service.api.request_limits import (
    EXPLAINED,
    MOST_JSON_PIECES,
    MOST_JSON_PIECES_IN_BULK,
    check_json_size,
)
from service.schemas import unknown_name

_BULK_ROUTES = ("/v1/evaluations",)


def api_router(tag: str, prefix: str = "/v1") -> APIRouter:
    return APIRouter(prefix=prefix, tags=[tag], route_class=StrictRoute)


class StrictRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_strictly(request: Request) -> Response:
            checker = _Names("parameter", self._query_fields, self._body_fields)
            for name, _ in request.query_params.multi_items():
                checker.check(name)
            with ExitStack() as temporary:
                try:
                    await self._read_body(request, temporary)
                    return await handle(request)
                except ClientDisconnect:
                    raise HTTPException(400, "The request ended before its body did.") from None

        return handle_strictly

    @cached_property
    def _query_fields(self) -> dict[str, Any]:
        return {
            field.alias: field.field_info.annotation
            for field in get_flat_params(self.dependant)
            if not isinstance(field.field_info, params.Path | params.Header | params.Cookie)
        }

    @cached_property
    def _body_fields(self) -> dict[str, Any]:
        model = self.body_field and self.body_field.field_info.annotation
        fields = getattr(model, "model_fields", {})
        return {field.alias or name: field.annotation for name, field in fields.items()}

    async def _read_body(self, request: Request, temporary: ExitStack) -> None:
        """FastAPI then finds the form or the JSON where Starlette's request keeps them."""
        kind = request.headers.get("content-type", "").lower()
        if self.body_field and isinstance(self.body_field.field_info, params.Form):
            if not kind:
                return  # FastAPI names the fields that are missing.
            if not kind.startswith("multipart/form-data"):
                raise LikenessError(
                    f"Send this as multipart/form-data, with: {', '.join(self._body_fields)}. "
                    f"{_HOW_TO_SEND_A_FILE}"
                )
            request._form = await self._form(request, temporary)
        elif self.body_field:
            if body := await request.body():
                request._json = self._json(body, kind)
        elif "requestBody" not in (self.openapi_extra or {}) and await _has_body(request):
            raise LikenessError("This route takes no body. Its parameters go in the URL's query.")

    async def _form(self, request: Request, temporary: ExitStack) -> FormData:
        checker = _Names("form field", self._body_fields, self._query_fields)
        async with aclosing(request.stream()) as stream:
            parser = SharedFileParser(
                request.headers, stream, checker.check_part, **self.form_limits
            )
            temporary.enter_context(parser.spool)
            try:
                return await parser.parse()
            except MultiPartException as error:
                raise HTTPException(400, error.message) from None
            except FileTooLargeError as error:
                request.scope[EXPLAINED] = True
                raise HTTPException(413, str(error)) from None

    def _json(self, body: bytes, kind: str) -> Any:
        if not kind.partition(";")[0].strip().endswith(("/json", "+json")):
            raise LikenessError("Send the body as JSON, with `Content-Type: application/json`.")
        try:
            text = body.decode("utf-8-sig")
            is_bulk = self.path in _BULK_ROUTES
            check_json_size(text, MOST_JSON_PIECES_IN_BULK if is_bulk else MOST_JSON_PIECES)
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            raise LikenessError(f"The body is not JSON in UTF-8: {error}.") from None


_HOW_TO_SEND_A_FILE = (
    "A picture goes as a file with a name, as with curl's `-F file=@photo.jpg`. The server reads "
    "no path and fetches no URL."
)


class _Names:
    """Checks one request's parameters, or its form's fields, as they come."""

    def __init__(self, noun: str, fields: Mapping[str, Any], elsewhere: Iterable[str]) -> None:
        self._noun = noun
        self._fields = fields
        self._elsewhere = elsewhere
        self._seen: set[str] = set()

    def check(self, name: str) -> None:
        if name not in self._fields:
            if name in self._elsewhere:
                place = "body" if self._noun == "parameter" else "URL's query"
                raise LikenessError(f"{name}: belongs in the {place} on this route.")
            raise LikenessError(f"This route {unknown_name(name, self._fields, self._noun)}.")
        if name in self._seen and not _mentions(self._fields[name], list):
            raise LikenessError(f"{name}: is given twice, and takes one value.")
        self._seen.add(name)

    def check_part(self, name: str, is_file: bool) -> None:
        self.check(name)
        if is_file and not _mentions(self._fields[name], UploadFile):
            raise LikenessError(
                f"{name}: is a file, and should be text. Send it with no file name."
            )
        if not is_file and _mentions(self._fields[name], UploadFile):
            raise LikenessError(f"{name}: is text, and should be a file. {_HOW_TO_SEND_A_FILE}")


def _mentions(annotation: Any, kind: type) -> bool:
    """Whether a type is `kind`, or has it inside, as `list[UploadFile] | None` has both."""
    is_it = kind in (annotation, get_origin(annotation))
    return is_it or any(_mentions(argument, kind) for argument in get_args(annotation))


async def _has_body(request: Request) -> bool:
    """Some clients send an empty object with every POST."""
    declared = request.headers.get("content-length", "0") != "0"
    if not declared and "transfer-encoding" not in request.headers:
        return False
    return (await request.body()).strip() not in (b"", b"{}", b"null")
