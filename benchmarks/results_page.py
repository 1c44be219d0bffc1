"""A results page with a total and three facets, and a tenant's search, beside a bare search."""

import argparse
import os
import statistics
import time
from collections.abc import Callable

import httpx

from benchmarks.items import TENANTS, shop_library
from benchmarks.sets import captions
from service.access.tokens import TokenRequest, create_token, list_tokens, revoke_token
from service.settings import Settings
from tests.support.running import serving, wait_until_idle

FIELDS = ["tenth", "shop", "price"]


def tenants_tokens(settings: Settings) -> list[str]:
    with settings.open_library() as library:
        for token in list_tokens(library).tokens:
            revoke_token(library, token.id)
        requests = (TokenRequest(name=str(n), where=[f"tenant:{n}"]) for n in range(TENANTS))
        return [create_token(library, request).token for request in requests]


def cases(client: httpx.Client, tokens: list[str]) -> dict[str, Callable[[str], object]]:
    def get(route: str, token: str = "owner", **asked: object) -> dict[str, object]:
        headers = {"Authorization": f"Bearer {token}"}
        return dict(client.get(route, params=asked, headers=headers).raise_for_status().json())

    def page(**asked: object) -> Callable[[str], object]:
        def load(q: str) -> None:
            get("/v1/search", q=q, **asked)
            get("/v1/facets", q=q, field=FIELDS, **asked)

        return load

    return {
        "A bare search": lambda q: get("/v1/search", q=q),
        "With a total and three facets": page(),
        "The same, where half pass": page(where="half:1"),
        "The same, of the matches only": page(only_matches=True),
        "A tenant's token, another each time": lambda q: get("/v1/search", tokens.pop(), q=q),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=30)
    options = parser.parse_args()
    directory, texts = shop_library(options.items), iter(captions())
    tokens = tenants_tokens(Settings(library=directory))
    with serving(directory, env={**os.environ, "LIKENESS_TOKEN": "owner"}) as client:
        client.headers["Authorization"] = "Bearer owner"
        wait_until_idle(client)
        loads = cases(client, tokens)
        times: dict[str, list[float]] = {name: [] for name in loads}
        for _ in range(options.rounds + 1):
            for name, load in loads.items():
                start = time.perf_counter()
                load(next(texts))
                times[name].append(1000 * (time.perf_counter() - start))
    bare = statistics.median(times["A bare search"][1:])
    for name, (first, *later) in times.items():
        median = statistics.median(later)
        print(f"{name}: {median:.0f} ms, {median / bare:.2f}x; the first time, {first:.0f} ms")


if __name__ == "__main__":
    main()
