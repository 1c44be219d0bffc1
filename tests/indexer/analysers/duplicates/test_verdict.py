import random

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from indexer.analysers.duplicates.enlargement import LIKELY, NO, SURE
from indexer.analysers.duplicates.full_size_check import CONFIRMABLE, confirm, side_to_decode
from indexer.analysers.duplicates.sketch import Sketch, sketch_of
from indexer.analysers.duplicates.verdict import Verdict, judge
from indexer.media.preparation import prepare
from tests.support import edits
from tests.support.edits import jpeg, saved, scaled
from tests.support.samples import DATA, photo


@pytest.fixture
def compare(tmp_path):
    """The verdict on two files' bytes, with a cosine that would fool any threshold."""

    def compare(*contents, cosine=1):
        files, sketches, facts = [str(tmp_path / name) for name in "ab"], [], []
        for name, content in zip("ab", contents, strict=True):
            (tmp_path / name).write_bytes(content)
            prepared = prepare(str(tmp_path / name))
            sketches.append(Sketch(sketch_of(prepared.thumbnail), prepared.thumbnail))
            facts.append(prepared.facts)
        verdict = judge(*sketches, cosine)
        if verdict.kind == "copy" and set(verdict.differences) <= CONFIRMABLE:
            return confirm(*files, side_to_decode(*facts))
        return verdict

    return compare


def text_screen(size, lines, height, background="white"):
    screen = Image.new("RGB", size, background)
    draw, font = ImageDraw.Draw(screen), ImageFont.load_default(height)
    draw.rectangle((0, 0, size[0], 3 * height), "#36c")
    for number, line in enumerate(lines):
        draw.text((40, (4 + 2 * number) * height), line, "black", font)
    return screen


@pytest.mark.parametrize("name", ["motorcycle_left", "coffee", "astronaut"])
@pytest.mark.parametrize(
    ("edit", "differences"),
    [
        (edits.resized, set()),
        (edits.recompressed, set()),
        (edits.cropped, {"cropped"}),
        (edits.turned, {"turned"}),
        (edits.straightened, {"straightened"}),
        (edits.mirrored, {"mirrored"}),
        (edits.recoloured, {"recoloured"}),
        (edits.blurred, {"blurred"}),
        (edits.screenshot, {"framed"}),
    ],
)
def test_an_edit_of_the_whole_is_a_copy_and_is_named(compare, name, edit, differences):
    edited, original = edit(photo(name), random.Random(name)), saved(photo(name), quality=95)
    verdict = compare(edited, original)
    assert verdict.kind == compare(original, edited).kind == "copy"
    assert set(verdict.differences) >= differences
    assert bool(verdict.differences) == bool(differences)


@pytest.mark.parametrize("seed", range(4))
def test_a_local_change_or_a_pan_is_only_similar(compare, seed):
    picture, source = photo("motorcycle_left"), random.Random(seed)
    for change in edits.LOCAL_CHANGES:
        assert compare(change(picture, source), jpeg(picture)).kind == "similar"
    assert compare(*edits.panned(picture, source)).kind == "similar"


def test_a_step_to_the_side_is_only_similar(compare):
    left, right = jpeg(photo("motorcycle_left")), jpeg(photo("motorcycle_right"))
    assert compare(left, right) == Verdict("similar")


def test_a_change_too_small_for_a_thumbnail_is_seen_in_the_files(compare):
    frame = scaled(photo("rocket"), 6)
    later = frame.copy()
    ImageDraw.Draw(later).ellipse((2500, 300, 2508, 308), "white")
    assert compare(jpeg(frame), jpeg(later)).kind == "similar"


@pytest.mark.parametrize("name", ["motorcycle_left", "astronaut", "rocket"])
@pytest.mark.parametrize("retouch", edits.RETOUCHES)
def test_a_faint_retouch_is_no_plain_copy(compare, name, retouch):
    verdict = compare(retouch(photo(name), random.Random(name)), saved(photo(name), quality=95))
    assert set(verdict.differences) & {"changed in part", "perhaps retouched"}


@pytest.mark.data
def test_a_faint_disc_is_seen_in_twelve_megapixels_and_a_recompression_is_plain(compare):
    file = DATA / "camera/metadata-extractor-images/Nikon D90.jpg"
    picture = Image.open(file).convert("RGB")
    retouched = saved(edits.darkened(picture, (2529, 2141)), quality=95)
    assert compare(retouched, file.read_bytes()).differences == ("changed in part",)
    plain = compare(saved(picture, quality=95), file.read_bytes())
    assert (plain.kind, plain.differences) == ("copy", ())
    assert compare(file.read_bytes(), jpeg(scaled(picture, 0.25))) == Verdict("copy", (), True, NO)


def test_a_resize_in_linear_light_is_a_plain_copy(compare):
    light = (np.asarray(photo("motorcycle_left"), np.float32) / 255) ** 2.2
    halved = light[:500, :740].reshape(250, 2, 370, 2, 3).mean(axis=(1, 3)) ** (1 / 2.2)
    small = Image.fromarray((halved * 255).round().astype(np.uint8))
    verdict = compare(jpeg(small), saved(photo("motorcycle_left").crop((0, 0, 740, 500)), "PNG"))
    assert (verdict.kind, verdict.differences) == ("copy", ())


@pytest.mark.parametrize("name", ["chelsea", "coffee", "rocket"])
@pytest.mark.parametrize("mark", edits.MARKS)
def test_a_watermark_or_badge_is_told_from_another_shot(compare, name, mark):
    verdict = compare(mark(photo(name), random.Random(name)), jpeg(photo(name)))
    assert (verdict.kind, verdict.differences) == ("similar", ("changed in part",))


def test_a_high_cosine_alone_does_not_make_one_scene(compare):
    assert compare(jpeg(photo("chelsea")), jpeg(photo("rocket")), cosine=0.96).kind == "unrelated"


def test_blank_and_nearly_blank_pictures_are_never_copies(compare):
    noise = np.random.default_rng(0).normal(12, 3, (2, 480, 640, 3)).astype(np.uint8)
    white, specks = Image.new("RGB", (640, 480), "white"), []
    for place in (300, 304):
        specks.append(white.copy())
        ImageDraw.Draw(specks[-1]).ellipse((place, 200, place + 9, 209), "black")
    sky = Image.linear_gradient("L").resize((640, 480))
    for a, b in [
        (white, scaled(white, 0.5)),
        (white, Image.new("RGB", white.size, "#fdfdfd")),
        (white, specks[0]),
        specks,
        map(Image.fromarray, noise),
        (sky, sky.point(lambda level: level * 0.9)),
    ]:
        assert compare(jpeg(a), jpeg(b)).kind != "copy"


@pytest.mark.parametrize(("size", "height"), [((1170, 2532), 40), ((2480, 3508), 42)])
@pytest.mark.parametrize("different", ["everything", "one digit"])
def test_screens_and_pages_with_other_words_are_not_copies(compare, size, height, different):
    source = random.Random(0)
    ours, theirs = ([edits.sentence(source, 9) for _ in range(28)] for _ in range(2))
    if different == "one digit":
        ours, theirs = ([*ours[:9], f"Balance: {sum_}", *ours[9:]] for sum_ in ("1,308", "1,808"))
    a, b = (text_screen(size, lines, height) for lines in (ours, theirs))
    assert compare(saved(a, "PNG"), saved(b, "PNG")).kind == "similar"
    assert compare(saved(a, "PNG"), jpeg(scaled(a, 0.7))).kind == "copy"


def test_one_meme_with_other_words_is_not_a_copy(compare):
    memes = [photo("chelsea"), photo("chelsea")]
    for meme, words in zip(memes, ("MONDAY AGAIN", "SUNDAY AGAIN"), strict=True):
        font = ImageFont.load_default(30)
        ImageDraw.Draw(meme).text((110, 250), words, "white", font, stroke_width=2, stroke_fill=0)
    assert compare(*map(jpeg, memes)).kind == "similar"
    assert compare(jpeg(memes[0]), jpeg(scaled(memes[1], 0.6))).kind == "similar"


def test_a_bigger_export_is_resolved_from_a_better_original(compare, tmp_path):
    picture = photo("motorcycle_left")
    (tmp_path / "c.jpg").write_bytes(original := saved(picture, quality=80))
    decoded = Image.open(tmp_path / "c.jpg").convert("RGB")
    assert compare(saved(decoded, "PNG"), original).enlargement == SURE
    assert compare(saved(decoded, quality=99), original).enlargement == LIKELY
    assert compare(original, jpeg(scaled(decoded, 2))).enlargement == -LIKELY
    assert compare(saved(picture, quality=99), original).enlargement == NO
    assert compare(saved(picture, "PNG"), original).enlargement == NO
    assert compare(original, jpeg(scaled(decoded, 0.5))).enlargement == NO
