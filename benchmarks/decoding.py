"""One real file of each format on one core: all that a scan makes of it, beside a full decode."""

from benchmarks import baseline
from benchmarks.places import DATA
from benchmarks.timing import median_ms
from indexer.media.preparation import prepare

FILES = {
    "JPEG": "camera/metadata-extractor-images/Nikon D90.jpg",
    "HEIC": "formats/photoprism/iphone_7.heic",
    "RAW, CRW": "formats/digicam_corpus/Canon/*/*.CRW",
    "RAW, DNG": "formats/photoprism/canon_eos_6d.dng",
}


def main() -> None:
    for name, pattern in FILES.items():
        file = next(DATA.glob(pattern))
        ours, theirs = median_ms(prepare, [str(file)] * 5), median_ms(baseline.pixels, [file] * 5)
        print(f"{name}: ours {ours:.0f} ms, baseline {theirs:.0f} ms")


if __name__ == "__main__":
    main()
