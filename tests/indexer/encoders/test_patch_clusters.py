import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage

from indexer.encoders.patch_clusters import boxes_of, ward_clusters


@pytest.mark.parametrize("seed", range(4))
def test_clusters_are_those_of_wards_method(seed):
    points = np.random.default_rng(seed).normal(size=(90, 6)).astype(np.float32)
    ours = ward_clusters(points @ points.T, 12)
    plain = fcluster(linkage(points, "ward"), 12, "maxclust")
    assert np.array_equal(ours[:, None] == ours, plain[:, None] == plain)


def test_a_blank_picture_and_one_with_few_patches_have_clusters_too():
    assert len(set(ward_clusters(np.zeros((196, 196), np.float32), 30))) == 30
    assert ward_clusters(np.eye(4, dtype=np.float32), 30).tolist() == [0, 1, 2, 3]


def test_a_box_is_around_the_largest_piece():
    labels = np.array([[1, 0, 0, 0, 0], [0, 0, 0, 1, 0], [0, 0, 1, 0, 1], [0, 0, 0, 0, 0]])
    assert np.allclose(boxes_of(labels.ravel(), 5), [[0, 0, 1, 1], [0.4, 0.25, 0.6, 0.5]])
