"""Sound is only ever in memory, so memory must stay off the disk."""

import ctypes
import logging
import os
import resource

logger = logging.getLogger(__name__)

_CURRENT, _FUTURE, _ON_FAULT = 1, 2, 4  # mlockall's flags; the last spares pages never touched


def keep_out_of_swap() -> None:
    """Lock this process's memory, if it may lock any amount, as the systemd unit lets it.

    Under a finite limit, locking would make a later allocation fail.
    """
    if resource.getrlimit(resource.RLIMIT_MEMLOCK)[0] != resource.RLIM_INFINITY:
        return
    if ctypes.CDLL(None, use_errno=True).mlockall(_CURRENT | _FUTURE | _ON_FAULT):
        logger.warning("cannot keep sound out of swap: %s", os.strerror(ctypes.get_errno()))
