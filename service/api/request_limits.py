"""How much a request may bring."""

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from service.api.problems import problem

LARGEST_UPLOAD = 256 * 2**20
LARGEST_BATCH = 2 * 2**30
LARGEST_JSON = 16 * 2**20
LARGEST_JSON_WITH_PICTURES = 64 * 2**20
MOST_FILES = 1000

_TOO_LARGE = (
    f"The request is over its limit: {LARGEST_UPLOAD >> 20} MiB for a picture, "
    f"{LARGEST_BATCH >> 30} GiB for a batch, {LARGEST_JSON >> 20} MiB for JSON and "
    f"{LARGEST_JSON_WITH_PICTURES >> 20} MiB for embeddings and searches. Send less at a time."
)


class ExplainLimits:
    """Starlette refuses a large body in plain text, and does not say what the limit is."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        replaced = False

        async def send_explained(message: Message) -> None:
            nonlocal replaced
            if message.get("status") == 413:
                replaced = True
                await problem(413, _TOO_LARGE)(scope, receive, send)
            elif not replaced:
                await send(message)

        await self._app(scope, receive, send_explained)
