"""Alerts that are in no node's log: a test, and the loss of a node."""

import os
import time

from streamer.events import NODE_ITSELF, Alert, utc


def unnumbered_alert(node: str, reason: str, *, category: str = "", summary: str = "") -> Alert:
    now = utc(time.time())
    return Alert(
        node=node,
        source=NODE_ITSELF,
        seq=0,
        time=now,
        id=os.urandom(6).hex(),
        reason=reason,
        category=category,
        state="raised",
        summary=summary,
        raised_at=now,
        repeat=0,
    )
