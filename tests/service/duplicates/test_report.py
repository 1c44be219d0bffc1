import os
import shutil
from itertools import chain
from pathlib import Path

import pytest
from PIL import ExifTags, Image, ImageFilter, ImageOps
from PIL.ExifTags import Base

from indexer.analysers.duplicates import candidates
from indexer.catalog.scope import Scope
from indexer.library import Library
from indexer.system.fingerprints import photo_id_of
from service.duplicates.dismissals import dismiss
from service.duplicates.lookup import look_up
from service.duplicates.report import ReportPage, report_page
from service.input_picture import InputPicture
from service.settings import Settings
from tests.support.edits import scaled
from tests.support.running import answer, examine_duplicates, index
from tests.support.samples import DATA, photo, save
from tests.support.videos import fade_in, shots, write_video


def camera(taken="2020:03:14 10:00:00", **more):
    exif = Image.Exif()
    exif.update({Base.Make: "Acme", Base.Model: "One", **{Base[k]: v for k, v in more.items()}})
    exif.get_ifd(ExifTags.IFD.Exif)[Base.DateTimeOriginal] = taken
    return exif


def update(library, *folders):
    index(library, *folders)
    examine_duplicates(library)


def groups(library, **options):
    """Each group as its kind, the name to keep, the redundant names and the names left alone."""
    found = []
    for group in report_page(library, ReportPage(**options)).groups:
        names = {"keep": set(), "redundant": set(), "leave": set()}
        for file in group.files:
            names[file.action].add(Path(file.path).name)
        found.append((group.kind, *names["keep"], names["redundant"], names["leave"]))
    return found


@pytest.fixture
def original(folder):
    return save("motorcycle_left", folder / "original.jpg", quality=92, exif=camera())


def test_only_a_plain_lesser_copy_is_redundant(library, folder, original):
    picture = Image.open(original).convert("RGB")
    picture.info = {}
    half = scaled(picture, 0.5)
    shutil.copy(original, folder / "original (1).jpg")
    save(half, folder / "small.jpg")
    save(picture, folder / "converted.webp")
    save(picture, folder / "export.png")
    save(picture.crop((50, 40, 650, 450)), folder / "crop.jpg")
    save(picture.convert("L"), folder / "grey.jpg", quality=99)
    save(ImageOps.mirror(picture), folder / "mirror.jpg", quality=99)
    save(ImageOps.expand(picture, 90, "white"), folder / "framed.png")
    save(half, folder / "captioned.jpg", exif=camera(ImageDescription="Dad's bike"))
    save(half, folder / "animated.webp", save_all=True, append_images=[ImageOps.invert(half)])
    motion = save(half, folder / "motion.jpg", quality=80)
    motion.write_bytes(motion.read_bytes() + b"\0\0\0\x18ftypmp42" + bytes(64))
    save(half, folder / "live.jpg", quality=81)
    (folder / "live.MOV").write_text("video")
    save(scaled(picture, 1.5), folder / "enlarged.jpg", quality=95)
    update(library, folder)
    ((kind, keep, redundant, left),) = groups(library)
    assert (kind, keep) == ("copy", "original.jpg")
    assert redundant - {"enlarged.jpg"} == {
        "original (1).jpg",
        "small.jpg",
        "converted.webp",
        "export.png",
    }
    assert len(redundant | left) == 12  # The animation is no copy of a still.
    (group,) = report_page(library, ReportPage()).groups
    assert group.redundant_bytes == sum(map(os.path.getsize, group.redundant_paths))
    assert groups(library, kind="exact") == [("exact", keep, {"original (1).jpg"}, set())]


def test_a_copy_that_alone_has_the_cameras_facts_stays(library, folder):
    save("motorcycle_left", folder / "large.jpg", quality=92)
    save(scaled(photo("motorcycle_left"), 0.5), folder / "dated.jpg", exif=camera())
    update(library, folder)
    assert groups(library) == [("copy", "large.jpg", set(), {"dated.jpg"})]


def test_two_moments_on_a_tripod_are_two_photos(library, folder, original):
    save("motorcycle_left", folder / "next.jpg", quality=91, exif=camera("2020:03:14 10:00:01"))
    update(library, folder)
    assert [(kind, redundant) for kind, _, redundant, _ in groups(library)] == [("similar", set())]


def test_a_tokens_lookup_does_not_tell_it_when_a_photo_was_taken(quick, folder, original, tmp_path):
    index(quick, folder)

    def kinds(scope):
        times = ("2020:03:14 10:00:00", "2020:03:14 10:00:01")
        for taken in times:
            guess = save("motorcycle_left", tmp_path / "guess.jpg", quality=91, exif=camera(taken))
            yield look_up(quick, InputPicture.at(guess), scope=scope).results[0].kind

    assert list(kinds(Scope())) == ["copy", "similar"]
    assert list(kinds(Scope(restricted=True))) == ["copy", "copy"]


def test_links_are_one_file_and_the_keeper_is_no_link(library, folder, original):
    (folder / "a.jpg").symlink_to(original)
    os.link(original, folder / "original-2.jpg")
    update(library, folder)
    assert groups(library) == []
    shutil.copy(original, folder / "original-backup-copy.jpg")
    update(library)
    assert groups(library) == [
        ("exact", "original.jpg", {"original-backup-copy.jpg"}, {"a.jpg", "original-2.jpg"})
    ]


@pytest.mark.parametrize("lose", [Path.unlink, lambda file: save("coffee", file)])
def test_nothing_is_redundant_once_the_keeper_is_gone(library, folder, original, lose):
    save(scaled(photo("motorcycle_left"), 0.5), folder / "small.jpg")
    update(library, folder)
    assert groups(library) == [("copy", "original.jpg", {"small.jpg"}, set())]
    lose(original)
    assert groups(library) == []


def test_a_folder_limits_the_report_and_another_can_be_preferred(library, folder, original):
    for name in ("best/b.jpg", "old/cc.jpg", "old/ddd.jpg"):
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(original, folder / name)
    update(library, folder)
    old = str(folder / "old")
    assert groups(library, folder=old) == [("exact", "cc.jpg", {"ddd.jpg"}, set())]
    assert groups(library)[0][1] == "b.jpg"
    assert groups(library, prefer=old)[0][1:3] == ("cc.jpg", {"original.jpg", "b.jpg", "ddd.jpg"})


@pytest.mark.system
def test_groups_do_not_chain_nor_depend_on_the_order_of_arrival(tmp_path, folder):
    whole = photo("motorcycle_left")
    pictures = {
        "a": whole,
        "b": whole.crop((80, 60, 660, 440)),
        "c": whole.crop((160, 110, 580, 390)),
    }
    pictures |= {f"cat{n}": scaled(photo("chelsea"), 1 - n / 20) for n in range(12)}
    reports = []
    for number, order in enumerate([list(pictures), list(pictures)[::-1]]):
        shutil.rmtree(folder)
        with Library(tmp_path / f"library{number}", Settings().cache) as library:
            for names in (order[:2], order[2:13], order[13:]):
                for name in names:
                    save(pictures[name], folder / f"{name}.png")
                update(library, folder)
            reports.append(groups(library, kind="copy"))
    assert reports[0] == reports[1]
    assert ("copy", "a.png", set(), {"b.png"}) in reports[0]
    assert ("copy", "cat0.png", {f"cat{n}.png" for n in range(1, 12)}, set()) in reports[0]


def test_only_new_photos_are_compared(library, folder, original, monkeypatch):
    save(scaled(photo("motorcycle_left"), 0.5), folder / "small.jpg")
    update(library, folder)
    compared, real = [], candidates.verdict_of
    monkeypatch.setattr(candidates, "verdict_of", lambda *pair: compared.append(1) or real(*pair))
    update(library)
    save(scaled(photo("motorcycle_left"), 0.7), folder / "medium.jpg")
    update(library)
    assert groups(library) == [("copy", "original.jpg", {"small.jpg", "medium.jpg"}, set())]
    assert len(compared) == 2


def test_not_a_duplicate_outlives_a_rescan_a_move_and_an_edit_of_tags(library, folder, original):
    small = save(scaled(photo("motorcycle_left"), 0.5), folder / "small.jpg")
    update(library, folder)
    dismiss(library, photo_id_of(str(original)), photo_id_of(str(small)))
    assert groups(library) == []
    small.unlink()
    small = save(scaled(photo("motorcycle_left"), 0.5), folder / "moved.jpg", exif=camera())
    update(library)
    assert groups(library) == []
    dismiss(library, photo_id_of(str(original)), photo_id_of(str(small)), dismissed=False)
    assert len(groups(library)) == 1


def test_lesser_files_that_were_both_dismissed_do_not_form_a_new_group(library, folder, original):
    lesser = [save(scaled(photo("motorcycle_left"), 1 / n), folder / f"{n}.jpg") for n in (2, 3)]
    update(library, folder)
    best, second, third = (photo_id_of(str(file)) for file in (original, *lesser))
    dismiss(library, third, best)
    dismiss(library, third, second)
    assert groups(library) == [("copy", "original.jpg", {"2.jpg"}, set())]
    dismiss(library, third, second, dismissed=False)
    dismiss(library, second, best)
    assert groups(library) == []


def test_the_sharpest_of_similar_shots_is_the_keeper(library, folder):
    for number, radius in enumerate((2, 0, 1.5)):
        view = photo("motorcycle_left").crop((40 * number, 0, 640 + 40 * number, 500))
        save(view.filter(ImageFilter.GaussianBlur(radius)), folder / f"{number}.jpg", quality=92)
    update(library, folder)
    (group,) = report_page(library, ReportPage()).groups
    assert (group.kind, group.keep_path) == ("similar", str(folder / "1.jpg"))
    assert group.keep_reason == "It is clearly the sharpest."
    for other in group.photos[1:]:
        dismiss(library, group.photos[0].id, other.id)
    assert groups(library) == []


def test_each_file_says_why_beside_its_size_and_date(library, folder, original):
    picture = Image.open(original)
    poor = save(picture, folder / "poor.jpg", quality=40, exif=camera())
    save(picture.crop((50, 40, 650, 450)), folder / "crop.jpg")
    update(library, folder)
    (group,) = report_page(library, ReportPage()).groups
    assert group.keep_reason == "It is the least compressed."
    _, lesser, crop = group.files
    assert (lesser.bytes, lesser.taken_at.year) == (poor.stat().st_size, 2020)
    assert "quality 40" in lesser.reason
    assert (crop.action, crop.taken_at) == ("leave", None)
    assert "cropped" in crop.reason


def test_a_better_file_is_not_redundant_for_want_of_tags(library, folder):
    save("motorcycle_left", folder / "good.jpg", quality=95)
    save("motorcycle_left", folder / "tagged.jpg", quality=40, exif=camera())
    update(library, folder)
    assert groups(library) == [("copy", "tagged.jpg", set(), {"good.jpg"})]


def test_the_report_says_which_folder_is_offline(quick, folder, original):
    disk = folder.with_name("disk")
    shutil.copytree(folder, disk)
    index(quick, folder, disk)
    assert report_page(quick, ReportPage()).offline == []
    disk.rename(disk.with_name("unplugged"))
    report = report_page(quick, ReportPage())
    assert (report.groups, report.offline) == ([], [str(disk)])
    assert report_page(quick, ReportPage(folder=str(folder))).offline == []
    assert report_page(quick, ReportPage(where=["tenant:a"])).offline == []


def test_only_an_identical_video_is_redundant_and_a_trimmed_one_is_similar(library, folder):
    write_video(folder / "trimmed.mkv", shots("coins", size=(240, 180)), crf="30")
    write_video(folder / "other.mp4", chain(fade_in("brick"), shots("brick")))
    shutil.copy(folder / "other.mp4", folder / "other (1).mp4")
    update(library, folder)
    trip = [*fade_in("chelsea"), *shots("chelsea", "chelsea", "rocket", "coins")]
    write_video(folder / "trip.mp4", trip)
    write_video(folder / "sent.mp4", trip, crf="34")
    update(library)
    assert groups(library) == [
        ("exact", "other.mp4", {"other (1).mp4"}, set()),
        ("similar", "trip.mp4", set(), {"sent.mp4", "trimmed.mkv"}),
    ]


def test_a_clip_beside_its_photo_is_not_redundant_by_itself(quick, folder):
    for directory, name in (("a", "chelsea"), ("b", "coffee")):
        save(name, folder / directory / "IMG_1.jpg")
    clip = write_video(folder / "a/IMG_1.mov", shots("chelsea"))
    for copy in ("b/IMG_1.mov", "Cat playing.mov"):
        shutil.copy(clip, folder / copy)
    index(quick, folder)
    assert groups(quick) == [("exact", "IMG_1.mov", {"Cat playing.mov"}, {"IMG_1.mov"})]


@pytest.mark.data
def test_a_raw_and_its_jpeg_both_stay(library, folder):
    shutil.copyfile(DATA / "formats/photoprism/canon_eos_6d.dng", folder / "shot.dng")
    index(library, folder)
    (folder / "shot.jpg").write_bytes(library.thumbnail(photo_id_of(str(folder / "shot.dng"))))
    update(library)
    assert groups(library) == [("copy", "shot.dng", set(), {"shot.jpg"})]


@pytest.mark.data
def test_real_copies_are_found_and_no_real_shot_is_called_one(library):
    update(library, DATA / "copies", DATA / "scenes")
    found = groups(library, kind="copy")
    assert sorted((keep, len(redundant | left)) for _, keep, redundant, left in found) == [
        ("ukbench00120.jpg", 5),
        ("ukbench09380.jpg", 4),
    ]


def test_a_file_that_is_named_as_a_copy_is_not_the_one_to_keep(quick, folder):
    original = save("chelsea", folder / "Holidays" / "a long and telling name.jpg")
    for name in ("Copy of it.jpg", "a (1).jpg"):
        (folder / name).write_bytes(original.read_bytes())
    index(quick, folder)
    assert [group["keep_path"] for group in answer(quick.directory, "duplicates")["groups"]] == [
        str(original)
    ]
