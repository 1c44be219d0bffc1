import numpy as np
import pytest

from indexer.encoders.protocol import unit
from indexer.index.region_codes import cosines, encode


@pytest.mark.parametrize("dimensions", [768, 767])
def test_cosines_survive_rounding_even_beside_a_few_large_numbers(dimensions):
    vectors = np.random.default_rng(0).normal(size=(301, dimensions)).astype(np.float32)
    vectors[:, [5, 90]] += 9
    query, *regions = unit(vectors)
    codes, scales = encode(np.array(regions))
    errors = cosines(codes, scales, query) - regions @ query
    assert codes.shape == (300, 384)
    assert np.sqrt((errors**2).mean()) < 0.005
