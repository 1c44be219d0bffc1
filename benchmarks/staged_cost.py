"""A search in stages beside `plain`, over HTTP, in generated libraries. No sentence is repeated."""

import argparse
import statistics
from collections.abc import Callable
from itertools import product

from benchmarks.region_sets import generated_library_with_regions
from benchmarks.sets import captions
from benchmarks.timing import milliseconds
from tests.support.running import serving, wait_until_idle

_ADJECTIVES = "black white brown small big young old happy wet red blue running jumping".split()
_NOUNS = "dog child man woman bike boat horse girl boy bird car cat".split()
_ROUNDS = 12


def shapes() -> dict[str, Callable[[str], str]]:
    """Each makes a query of a new thing. The shares are those of `benchmarks.generating`."""
    sentences = iter(captions())
    others = (f"a {adjective} fence" for adjective in _ADJECTIVES)
    return {
        "a caption": lambda _: next(sentences),
        "two words": lambda thing: thing,
        "a year of 50%": lambda thing: f"a {thing} in 2000",
        "a year of 1%": lambda thing: f"the {thing} in 2010",
        "a year of 0.01%": lambda thing: f"one {thing} in 2012",
        "a place and a year": lambda thing: f"some {thing} in Italy 2014",
        "without, as asked before": lambda thing: f"this {thing} without grass",
        "without, a new thing": lambda thing: f"that {thing} without {next(others)}",
    }


def measure(count: int) -> None:
    directory = generated_library_with_regions(count)
    things = [" ".join(pair) for pair in product(_ADJECTIVES, _NOUNS)][::-7][:_ROUNDS]
    with serving(directory) as client:
        wait_until_idle(client)

        def times(query: str, plain: bool) -> list[float]:
            asked = {"q": query, "plain": plain}
            return milliseconds(
                lambda _: client.get("/v1/search", params=asked).raise_for_status(), [0], pause=0.02
            )

        times("a first search in Italy without grass", plain=False)
        for name, shape in shapes().items():
            plain, staged = [], []
            for query in map(shape, things):
                plain += times(f"{query} .", plain=True)  # Another text, so it is not cached.
                staged += times(query, plain=False)
            before, after = statistics.median(plain), statistics.median(staged)
            print(f"{count:>9,}  {name:26}{before:6.1f} ms{after:7.1f} ms{after / before:6.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[100_000])
    for count in parser.parse_args().counts:
        measure(count)


if __name__ == "__main__":
    main()
