import hashlib

from PIL import Image
from sqlalchemy import update

from indexer.catalog.schema import photos
from indexer.maintenance.photo_deletion import delete_photo
from indexer.media.preparation import prepare
from indexer.system.fingerprints import photo_id_of
from service.browsing.hiding import is_hidden
from service.duplicates.dismissals import dismiss, list_dismissals
from service.schemas import Page
from tests.support.heic_files import save_tiled
from tests.support.running import index
from tests.support.samples import photo


def retagged(file):
    """Moved too, as programs do that name files by their tags. Returns the new photo's id."""
    moved = file.with_stem(f"{file.stem} renamed")
    moved.write_bytes(file.read_bytes().replace(b"Tom<", b"Ann<"))
    file.unlink()
    return photo_id_of(str(moved))


def test_what_was_said_of_a_heic_under_the_earlier_decoder_outlives_new_tags(quick, folder):
    files = [
        save_tiled(photo(name).resize((1024, 900)), folder / f"{name}.heic", xmp=b"<x>Tom</x>")
        for name in ("chelsea", "coffee", "rocket")
    ]
    index(quick, folder)
    hidden, first, second = ids = [photo_id_of(str(file)) for file in files]
    with quick.catalog.write() as db:
        for file, photo_id in zip(files, ids, strict=True):
            earlier = hashlib.sha256(Image.open(file).reduce(4).tobytes()).hexdigest()[:32]
            assert earlier != prepare(str(file)).pixel_id
            db.execute(update(photos).where(photos.c.id == photo_id).values(pixel_id=earlier))
    delete_photo(quick, hidden)
    dismiss(quick, first, second)

    hidden, first = retagged(files[0]), retagged(files[1])
    assert {hidden, first}.isdisjoint(ids)
    index(quick)
    assert is_hidden(quick, hidden)
    (pair,) = list_dismissals(quick, Page()).dismissals
    assert {each.id for each in pair.photos} == {first, second}
