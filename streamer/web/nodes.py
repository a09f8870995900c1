"""The nodes that the dashboard follows. It keeps no copy, so what a node erases is gone here."""

import asyncio
import datetime
import hashlib
import logging
import threading
import time
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

from aiohttp import web

from streamer.client import Client
from streamer.datadir.json_file import recall_json
from streamer.errors import NoAnswer, StreamerError
from streamer.events import Event, Status, Utterance
from streamer.messages.notices import Link, Notice
from streamer.net.endpoints import distinct_endpoints
from streamer.subscriber import subscribe
from streamer.web.last_known import LastKnown, remember
from streamer.web.watch import NodeWatch

logger = logging.getLogger(__name__)

RECHECK_S = 10
CHECK_STEP_S = 0.1
SPEECH_BATCHES = (1, 100, 1000, 1000, 1000)  # utterances to look through: an evening of television

Answer = TypeVar("Answer")


class RemoteNode:
    def __init__(
        self, endpoint: str, data_dir: Path, remembers: bool, on_change: Callable[[], None]
    ) -> None:
        # Two nodes may share a name, and a node has none until it is heard.
        self.key = hashlib.sha256(endpoint.encode()).hexdigest()[:8]
        self._memory = data_dir / "nodes" / f"{self.key}.json" if remembers else None
        known = (self._memory and recall_json(self._memory, LastKnown)) or LastKnown(endpoint, {})
        self.watch = NodeWatch(known.node, known.display_names)
        self.client = Client(endpoint, data_dir=data_dir)
        self._on_change = on_change
        self._subscription = subscribe(endpoint, data_dir=data_dir)
        # Threads of its own, so that neither a dead node nor a long export delays a button.
        self._questions = ThreadPoolExecutor(2, "dashboard-ask")
        self._orders = ThreadPoolExecutor(2, "dashboard-order")

    async def ask(self, question: Callable[..., Answer], *arguments: Any) -> Answer:
        """Await one of the client's queries."""
        return await self._call(self._questions, question, arguments)

    async def order(self, command: Callable[..., Answer], *arguments: Any) -> Answer:
        return await self._call(self._orders, command, arguments)

    async def follow(self) -> None:
        loop = asyncio.get_running_loop()
        threading.Thread(target=self._relay, args=(loop,), daemon=True).start()
        checked_at, checked_epoch = 0.0, 0
        try:
            while True:
                await asyncio.sleep(CHECK_STEP_S)
                due = time.monotonic() - checked_at > (RECHECK_S if self.watch.alerts_known else 1)
                if (due or checked_epoch != self.watch.epoch) and not self.watch.is_quiet:
                    checked_epoch = self.watch.epoch
                    try:
                        await self._check()
                    except StreamerError:
                        pass  # the tiles say so
                    except Exception as error:  # such as no descriptor left, which may pass
                        logger.warning("cannot ask %s: %s", self.watch.name, error)
                    checked_at = time.monotonic()
        finally:
            self._subscription.stop()
            self._questions.shutdown(wait=False, cancel_futures=True)
            self._orders.shutdown(wait=False, cancel_futures=True)

    async def _call(
        self, threads: ThreadPoolExecutor, call: Callable[..., Answer], arguments: Sequence[Any]
    ) -> Answer:
        if self.watch.is_quiet:
            raise NoAnswer(f"{self.watch.name} has gone quiet")
        return await asyncio.get_running_loop().run_in_executor(threads, call, *arguments)

    async def _check(self) -> None:
        """Learn what came before the subscription: open alerts, and when each room last spoke."""
        try:
            self.watch.take_state(await self.order(self.client.state))
        except Exception:
            self.watch.alerts_known = False
            raise
        self._on_change()
        if self._memory:
            known = LastKnown(self.watch.name, dict(self.watch.display_names))
            await asyncio.to_thread(remember, self._memory, known)
        for source, room in list(self.watch.rooms.items()):
            if not room.spoke_known:
                epoch, spoke = self.watch.epoch, await self.ask(self._last_speech, source)
                if epoch == self.watch.epoch and not room.spoke_known:
                    room.spoke, room.spoke_known = spoke, True

    def _last_speech(self, source: str) -> Utterance | None:
        before_seq = None
        for limit in SPEECH_BATCHES:
            batch = cast(
                list[Utterance], self.client.history("utterance", source, before_seq, limit)
            )
            spoke = next((each for each in batch if each.origin != "loudspeaker"), None)
            if spoke or not batch:
                return spoke
            before_seq = batch[-1].seq
        return None

    def _relay(self, loop: asyncio.AbstractEventLoop) -> None:
        with self._subscription as items, suppress(RuntimeError):  # the loop closed first
            for item in items:
                loop.call_soon_threadsafe(self._take, item)

    def _take(self, item: Event | Notice) -> None:
        if isinstance(item, Link):
            return
        self.watch.take(item)
        if not isinstance(item, Status) or item.seq is not None:  # levels wait for the next tick
            self._on_change()


class Building:
    def __init__(
        self,
        endpoints: Sequence[str],
        data_dir: Path,
        *,
        timezone: str | None,
        shifts: Sequence[datetime.time],
        remembers: bool,
        trouble: Callable[[], str | None],
    ) -> None:
        self.timezone = timezone
        self.shifts = shifts
        self.trouble = trouble
        self.viewers: set[asyncio.Event] = set()
        self.nodes = [
            RemoteNode(endpoint, data_dir, remembers, self._wake_viewers)
            for endpoint in distinct_endpoints(endpoints)
        ]

    def node(self, key: str) -> RemoteNode:
        """By its key, or by its name, which is all that a message to a phone can know."""
        for node in self.nodes:
            if key in (node.key, node.watch.name):
                return node
        raise web.HTTPNotFound(text="This dashboard does not follow that monitor.")

    async def following(self, _: web.Application) -> AsyncIterator[None]:
        tasks = [asyncio.create_task(node.follow()) for node in self.nodes]
        yield
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _wake_viewers(self) -> None:
        for viewer in self.viewers:
            viewer.set()


@dataclass
class Answers(Generic[Answer]):
    by_node: dict[RemoteNode, Answer]
    missing: dict[str, str]  # by the name of each node that gave none: why, in words that follow it


async def ask_each(
    nodes: Sequence[RemoteNode], question: Callable[[RemoteNode], Answer]
) -> Answers[Answer]:
    """The question may block."""
    answers, missing = {}, {}

    async def ask(node: RemoteNode) -> None:
        try:
            answers[node] = await node.ask(question, node)
        except NoAnswer:
            missing[node.watch.name] = "is not answering"
        except StreamerError as error:
            missing[node.watch.name] = f"has a fault ({str(error).rstrip('.')})"

    await asyncio.gather(*map(ask, nodes))
    return Answers(answers, dict(sorted(missing.items())))


BUILDING = web.AppKey("building", Building)
