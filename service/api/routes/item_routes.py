from typing import Annotated, Any

from fastapi import Depends, File, Form, Path, Query, Request, UploadFile

from indexer.errors import LikenessError
from indexer.ingest.items.writes import delete_item as delete
from service.api.dependencies import (
    CallersScope,
    PictureFile,
    ReadyLibrary,
    TheLibrary,
    named_streams,
)
from service.api.request_limits import (
    LARGEST_BATCH,
    LARGEST_JSON,
    LARGEST_UPLOAD,
    MOST_FILES,
    MOST_JSON_PIECES_IN_BULK,
    check_json_size,
)
from service.api.strict_route import api_router
from service.items import item_operations, item_search
from service.items.item_operations import Deletion, StoredItem, parse_metadata
from service.items.item_search import ItemPage, Items
from service.monitoring import job_status
from service.monitoring.job_status import JobStatus

router = api_router("Items")

Key = Annotated[str, Path(description="Your own name for it.", examples=["sku-1042"])]
KeepOriginal = Annotated[
    bool, Query(description="If false, only the vector and a thumbnail are kept.")
]

_METADATA_EXAMPLE = '{"product": "trail-shoe", "colour": "red", "price": 89.5}'
_CHANGES = {
    "type": "object",
    "title": "MetadataChanges",
    "required": ["metadata"],
    "properties": {"metadata": {"type": "object", "additionalProperties": True}},
    "examples": [{"metadata": {"price": 79.5, "sale": True, "colour": None}}],
}


async def _changes(request: Request) -> Any:
    """As a form's `metadata`, like a PUT's; or as JSON, bare or under that name."""
    if "form" not in request.headers.get("content-type", ""):
        check_json_size((content := await request.body()).decode(errors="replace"))
        body = parse_metadata(content)
        wrapped = isinstance(body, dict) and list(body) == ["metadata"]
        return body["metadata"] if wrapped and isinstance(body["metadata"], dict) else body
    async with request.form(max_files=1, max_fields=2) as form:
        if list(form) != ["metadata"] or not isinstance(text := form["metadata"], str):
            raise LikenessError("Send only `metadata`, as JSON. To change the picture, use PUT.")
    return parse_metadata(text)


@router.put("/items/{key:path}", max_body_size=LARGEST_UPLOAD)
def put_item(
    library: ReadyLibrary,
    key: Key,
    file: PictureFile,
    scope: CallersScope,
    metadata: Annotated[str, Form(description="Flat JSON.", examples=[_METADATA_EXAMPLE])] = "{}",
    keep_original: KeepOriginal = True,
) -> StoredItem:
    """Add or replace an item. By the answer it is searchable, and safely on disk."""
    picture = file.filename or "the upload", file.file
    return item_operations.put(
        library, key, picture, parse_metadata(metadata), keep_original, scope
    )


@router.get("/items")
def list_items(
    library: TheLibrary, page: Annotated[ItemPage, Query()], scope: CallersScope
) -> Items:
    """The items that meet `where`, a page at a time, and how many there are."""
    return item_search.list_items(library, page, scope)


@router.get("/items/{key:path}")
def get_item(library: TheLibrary, key: Key, scope: CallersScope) -> StoredItem:
    """An item's photo and metadata."""
    return item_search.get_item(library, key, scope)


@router.patch(
    "/items/{key:path}",
    openapi_extra={
        "requestBody": {"required": True, "content": {"application/json": {"schema": _CHANGES}}}
    },
)
def patch_item(
    library: TheLibrary, key: Key, changes: Annotated[Any, Depends(_changes)], scope: CallersScope
) -> StoredItem:
    """Set some fields of the metadata, and remove those that are null. Embeds nothing."""
    return item_operations.patch(library, key, changes, scope)


@router.delete("/items/{key:path}", status_code=204)
def delete_item(library: TheLibrary, key: Key, scope: CallersScope) -> None:
    """Remove an item, and the library's copy of its picture unless another item has that too."""
    delete(library, key, scope)


@router.delete("/items", status_code=202)
def delete_items(
    library: TheLibrary, deletion: Annotated[Deletion, Query()], scope: CallersScope
) -> JobStatus:
    """Remove every item that meets `where`. The job says how many there were."""
    return item_operations.delete_many(library, deletion, scope)


@router.post(
    "/items",
    status_code=202,
    max_body_size=LARGEST_BATCH,
    form_limits={"max_files": MOST_FILES, "max_part_size": LARGEST_JSON},
)
def put_items(
    library: TheLibrary,
    scope: CallersScope,
    files: Annotated[list[UploadFile], File()],
    listed: Annotated[
        str,
        Form(
            alias="items",
            description="JSON: a list of `{key, metadata}`, in the order of the files.",
            examples=[f'[{{"key": "sku-1042", "metadata": {_METADATA_EXAMPLE}}}]'],
        ),
    ],
    keep_original: KeepOriginal = True,
) -> JobStatus:
    """Add or replace many items. They are on disk by the answer; the job reports on each key."""
    check_json_size(listed, MOST_JSON_PIECES_IN_BULK)
    job_status.check_room(library, scope)
    return item_operations.put_many(library, listed, named_streams(files), keep_original, scope)
