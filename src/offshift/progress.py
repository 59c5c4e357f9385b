"""Progress of long loops. Jobs write it to their logs; in Python, enable the `offshift` logger."""

import logging
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

_LINES = 20
_log = logging.getLogger("offshift")


def with_progress(items: Sequence[T], what: str) -> Iterator[T]:
    """Yield the items, and log each twentieth of the way through them."""
    start, total = time.monotonic(), len(items)
    for done, item in enumerate(items, 1):
        yield item
        if done * _LINES // total > (done - 1) * _LINES // total:
            spent = time.monotonic() - start
            left = spent * (total - done) / done
            _log.info("%s: %d%% in %.0f s, %.0f s left", what, 100 * done // total, spent, left)
