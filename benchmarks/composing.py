"""How much a photo should weigh beside a sentence: "this photo, but at the beach".

A photo of a subject in one setting is asked for in another. Captions' words are the labels.
"""

import itertools
from functools import cache

import numpy as np

from benchmarks.places import DATA
from benchmarks.sets import captioned_with, embedded_photos, embedded_texts

SUBJECTS = ("dogs?", "boys?|girls?|child|children|kids?", "m[ae]n")
SETTINGS = {
    "at the beach": "beach",
    "in the snow": "snowy?",
    "on grass": "grassy?",
    "in the water": "water|pool",
}


def main() -> None:
    photos, paths = embedded_photos(DATA / "captioned/photos")
    showing = cache(lambda words: captioned_with(words, paths, 2))
    sentences = dict(zip(SETTINGS, embedded_texts(list(SETTINGS)), strict=True))
    for weight in (0, 0.1, 0.2, 0.25, 0.3, 0.4, 0.5, 1):
        precisions = []
        for subject, (text, words) in itertools.product(map(showing, SUBJECTS), SETTINGS.items()):
            setting = showing(words)
            for start in np.flatnonzero(subject & ~setting)[:50]:
                scores = photos @ (weight * photos[start] + sentences[text])
                scores[start] = -1
                precisions.append((subject & setting)[np.argsort(-scores)[:5]].mean())
        print(
            f"photo at {weight}: subject and setting both in {np.mean(precisions):.0%} of the top 5"
        )


if __name__ == "__main__":
    main()
