"""Runs a node in the foreground until its sources end or it is told to stop."""

import logging
import os
import signal
from collections.abc import Sequence
from contextlib import ExitStack

from streamer.batch.terminal import announce_compilation
from streamer.errors import StreamerError
from streamer.formatting import Format
from streamer.node import Node
from streamer.settings import Settings
from streamer.terminal.display import Display
from streamer.terminal.interrupts import interruptible, on_stop_signal

logger = logging.getLogger(__name__)

_HURRIED_S = 0.3  # for subscribers and outputs to catch up, after a signal
_UNHURRIED_S = 10.0


def run_node(
    settings: Settings, format: Format | None, *, fast: bool = False, attended: Sequence[str] = ()
) -> bool:
    """Show the events in the format, if one is given. False if a source failed for good."""
    node = Node(settings, fast=fast, attended=attended)
    display = Display(node, format)
    patience_s = _HURRIED_S
    with ExitStack() as stack:
        stack.callback(lambda: node.close(patience_s))
        try:
            with interruptible():
                _start(node, stack)
                stack.enter_context(display)
                node.wait()
                node.stop()
                display.ended.wait()
                _explain_silence(node)
            patience_s = _UNHURRIED_S
            on_stop_signal(signal.SIG_DFL)
        except KeyboardInterrupt:
            pass
        finally:
            node.stop()
    if display.is_alive():
        os._exit(0)  # it is stuck on standard output, and Python would wait for it
    if display.failure:
        raise StreamerError(f"cannot print the events: {display.failure.strerror}.")
    return not any(pump.failed for pump in node.pumps)


def _start(node: Node, stack: ExitStack) -> None:
    settings = node.settings
    if settings.web.port is not None:
        from streamer.web.server import Dashboard

        dashboard = Dashboard(
            settings.web, [node.endpoint], data_dir=settings.data_dir, timezone=settings.timezone
        )
        logger.info("the dashboard is at %s", stack.enter_context(dashboard).url)
    announce_compilation()
    node.start()
    logger.info("publishing on %s%s", node.bound, ", to allowed keys only" * settings.uses_keys)


def _explain_silence(node: Node) -> None:
    from streamer.batch.silence import why_no_utterance
    from streamer.sources.sound import raw_format

    if not any(pump.failed for pump in node.pumps):
        for name, room in node.rooms.items():
            if (source := room.settings).file and not room.utterances:
                cause = (
                    "it is paused"
                    if room.paused
                    else why_no_utterance(source.file, track=source.track, raw=raw_format(source))
                )
                logger.info("%s gave no utterance: %s", name, cause)
