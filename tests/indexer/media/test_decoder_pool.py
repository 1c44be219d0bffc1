import os
import time
from contextlib import closing

import pytest

from indexer.errors import UndecodableError
from indexer.media.decoder_pool import Decoders


@pytest.mark.parametrize(
    ("fault", "reason"), [((os._exit, 7), "crashed"), ((time.sleep, 60), "took over 1 seconds")]
)
def test_a_crash_or_a_hang_is_one_failure_and_the_next_file_decodes(fault, reason):
    with closing(Decoders(1, time_limit=1)) as decoders:
        with pytest.raises(UndecodableError, match=reason):
            decoders.run(*fault)
        assert decoders.run(abs, -3) == 3
