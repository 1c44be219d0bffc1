"""How much a request may bring."""

import re
from itertools import islice

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from indexer.errors import LikenessError
from service.api.problems import problem

LARGEST_FILE = 256 * 2**20
LARGEST_JSON = 16 * 2**20
LARGEST_JSON_WITH_PICTURES = 64 * 2**20
# A form's fields and headers come on top of its files.
LARGEST_UPLOAD = LARGEST_FILE + LARGEST_JSON
LARGEST_BATCH = 2 * 2**30 + 2 * LARGEST_JSON
MOST_FILES = 1000
MOST_JSON_PIECES = 100_000
MOST_JSON_PIECES_IN_BULK = 2_000_000

EXPLAINED = "likeness.limit_explained"
"""Set in a request's ASGI scope if its 413 already says more than the general message does."""

_TOO_LARGE = (
    f"The request is over its limit: {LARGEST_FILE >> 20} MiB for a picture, "
    f"{LARGEST_BATCH >> 30} GiB for a batch, {LARGEST_JSON >> 20} MiB for JSON and "
    f"{LARGEST_JSON_WITH_PICTURES >> 20} MiB for embeddings and searches. Send less at a time."
)

_JSON_PIECE = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[,{\[]', re.DOTALL)


def check_json_size(text: str, most_pieces: int = MOST_JSON_PIECES) -> None:
    """Before parsing, since `[{},{},...]` takes twenty times its size once it is parsed."""
    if sum(map(text.count, '",{[')) <= most_pieces:
        return
    if next(islice(_JSON_PIECE.finditer(text), most_pieces, None), None):
        raise LikenessError(
            f"The JSON is over the limit of {most_pieces:,} strings, commas and brackets. Send "
            "less at a time, and texts as strings, not as lists of token numbers."
        )


class ExplainLimits:
    """Starlette refuses a large body in plain text, and does not say what the limit is."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        replaced = False

        async def send_explained(message: Message) -> None:
            nonlocal replaced
            if message.get("status") == 413 and not scope.get(EXPLAINED):
                replaced = True
                await problem(413, _TOO_LARGE)(scope, receive, send)
            elif not replaced:
                await send(message)

        await self._app(scope, receive, send_explained)
