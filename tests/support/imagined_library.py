"""A library on the real model whose photos are only vectors, each near to some sentences'."""

import hashlib

import numpy as np

from indexer.catalog.database import set_state
from indexer.catalog.files import FileRecord, store_files
from indexer.catalog.items import change_items
from indexer.catalog.photos import Item, store_photos
from indexer.catalog.vectors import store_vectors
from indexer.encoders.protocol import unit
from tests.support.synthetic_photos import PLAIN


def id_of(name):
    return hashlib.sha256(name.encode()).hexdigest()


def imagine(library, path, shows, facts=PLAIN, item=None, hints=None, same_as=None):
    """A photo's description for `store`. `shows` has the cosine that it gets with each sentence.

    With other sentences it has little. `item` is a key and its metadata.
    """
    photo_id = id_of(same_as or path)
    wanted = library.encoder().embed_texts(list(shows))
    noise = unit(np.random.default_rng(int(photo_id[:8], 16)).standard_normal(wanted.shape[1]))
    inverse = np.linalg.pinv(wanted)
    seen, noise = inverse @ list(shows.values()), noise - inverse @ (wanted @ noise)
    vector = seen + unit(noise) * np.sqrt(1 - seen @ seen)
    record = FileRecord(path, "", photo_id, hints=hints)
    return record, vector, facts, item and Item(item[0], path, item[1])


def store(library, photos):
    space = library.encoder().space
    with library.catalog.write() as db:
        set_state(db, space=space)
        store_vectors(db, space, {file.photo_id: vector for file, vector, _, _ in photos})
        store_photos(db, {file.photo_id: ("", "", facts) for file, _, facts, _ in photos})
        store_files(db, [file for file, *_ in photos])
        change_items(db, [item for *_, item in photos if item])
