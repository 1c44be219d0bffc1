"""Builds the application from a library and settings."""

import threading
from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.cors import CORSMiddleware

from indexer.catalog.credentials import signing_key
from indexer.catalog.facet_counts import FacetCounter
from indexer.library import Library
from service.api.authentication import Authenticator
from service.api.guard import Guard
from service.api.problems import PROBLEMS, answer_errors_as_problems, document_problems
from service.api.prometheus import Metrics, Monitor
from service.api.request_limits import LARGEST_JSON, ExplainLimits
from service.api.routes import (
    browsing_routes,
    duplicate_routes,
    embedding_routes,
    evaluation_routes,
    item_routes,
    job_routes,
    page_routes,
    photo_routes,
    search_routes,
    status_routes,
    token_routes,
)
from service.api.signed_urls import UrlSigner
from service.search.facets import MOST_VALUES
from service.settings import Settings

_DESCRIPTION = """\
Search a photo library by sentence or by picture.

Start with `GET /v1/search?q=a dog on a beach`. A result's `id` leads to the photo's facts, file,
thumbnail and similar photos. Errors are RFC 9457 problem documents whose `detail` says what to do.
"""


def create_app(library: Library, settings: Settings, ready: threading.Event) -> FastAPI:
    """Routes that need the encoder answer 503 until `ready` is set."""
    app: FastAPI = FastAPIOffline(
        title="Likeness",
        version=version("likeness"),
        description=_DESCRIPTION,
        redoc_url=None,  # It fetches its logo from its maker.
        swagger_ui_parameters={"validatorUrl": None, "tryItOutEnabled": True},
        generate_unique_id_function=lambda route: route.name,
        responses=PROBLEMS,
        # The guard checks it. This only declares it, for clients and the docs page.
        dependencies=[Depends(HTTPBearer(auto_error=False))] if settings.token else [],
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.library = library
    app.state.ready = ready
    app.state.facet_counter = FacetCounter(MOST_VALUES)
    app.state.downloads = browsing_routes.PreparedDownloads()
    for routes in (
        search_routes,
        photo_routes,
        browsing_routes,
        item_routes,
        job_routes,
        duplicate_routes,
        embedding_routes,
        evaluation_routes,
        status_routes,
        token_routes,
    ):
        app.include_router(routes.router)
    app.include_router(page_routes.router)
    answer_errors_as_problems(app)
    document_problems(app)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=LARGEST_JSON)
    app.add_middleware(ExplainLimits)
    app.state.authenticator = authenticator = Authenticator(library.catalog, settings)
    signer = UrlSigner(signing_key(library.catalog), settings)
    app.add_middleware(Guard, settings=settings, authenticator=authenticator, signer=signer)
    if settings.allowed_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.allowed_origins.split(","),
            allow_methods=["*"],
            allow_headers=["Authorization"],
            expose_headers=["Retry-After"],
        )
    app.state.metrics = Metrics()
    app.add_middleware(Monitor, metrics=app.state.metrics)
    return app
