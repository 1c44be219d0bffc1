"""Runs the API, with the model loading and the indexing going on behind it."""

import gc
import logging
import signal
import socket
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

import uvicorn

from indexer.errors import LikenessError, MissingExtraError
from indexer.library import Library
from service.access.tokens import list_tokens
from service.api.app import create_app
from service.api.authentication import kept_token
from service.api.guard import is_loopback
from service.api.stalled_clients import protocol_with_timeout
from service.background.supervisor import Supervisor
from service.console import say
from service.search.facets import count_ahead
from service.settings import Settings

log = logging.getLogger(__name__)


def serve(library: Library, settings: Settings) -> None:
    """Serve until interrupted. Raises if the model cannot be loaded."""
    listener = _listen(settings.host, settings.port)
    if not settings.token and (why := _why_token_is_needed(library, settings)):
        settings = settings.model_copy(update={"token": kept_token(library.directory)})
        say(f"{why}, so requests need the token {settings.token}")
    ready = threading.Event()
    app = create_app(library, settings, ready)
    # No access log: it would record what people search their photos for.
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        lifespan="off",
        http=protocol_with_timeout(settings.stall_seconds),
        ws="none",
        timeout_graceful_shutdown=3,
    )
    server = uvicorn.Server(config)
    supervisor = Supervisor(library, settings)
    loading: Future[None] = Future()

    def load() -> None:
        try:
            _warm_up(library)
        except Exception as error:
            loading.set_exception(error)
            server.should_exit = True
        else:
            gc.freeze()  # So that no request waits while the modules are searched for cycles.
            ready.set()
            log.info("Ready to search.")
            supervisor.start()
            with suppress(LikenessError):  # The first request for facets would report it.
                count_ahead(library, app.state.facet_counter)

    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    log.info("Serving on http://%s:%d", host, listener.getsockname()[1])
    threading.Thread(target=load, daemon=True).start()
    # Uvicorn sends the signal on after its shutdown, and the worker must be stopped first.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        server.run([listener])
    finally:
        supervisor.stop()
    if loading.done():
        loading.result()


def _why_token_is_needed(library: Library, settings: Settings) -> str | None:
    """A lesser token would limit nobody while a request with none may do everything."""
    if settings.read_token:
        return "There is a read-only token"
    if not is_loopback(settings.host):
        return "This address is open to the network"
    return "The library has tokens with a scope" if list_tokens(library).tokens else None


def _warm_up(library: Library) -> None:
    """Loads the model and the index. A hosted model is not paid to be warmed."""
    with ThreadPoolExecutor(1) as meanwhile:
        index = meanwhile.submit(library.load_index)
        try:
            encoder = library.encoder()
        except MissingExtraError as error:
            log.warning("Nothing can be embedded, but the library can be browsed. %s", error)
        else:
            if not library.source().remote:
                with suppress(LikenessError):  # A small encoder may know neither word.
                    encoder.embed_texts(["a photo"])
        index.result()


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        raise LikenessError(
            f"Cannot listen on {host} port {port}: {error.strerror}. Choose another --port or "
            "--host."
        ) from None
