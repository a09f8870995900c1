"""The messages that the broker keeps for a node, which show the present."""

from contextlib import suppress

from streamer.errors import StreamerError
from streamer.events import encode
from streamer.log.journal import Journal
from streamer.log.reader import LogReader
from streamer.messages.protocol import NodeState
from streamer.outputs.mqtt.homeassistant import config_topics, discovery, room_states
from streamer.outputs.mqtt.topics import Topics
from streamer.settings import Settings
from streamer.settings.output_tables import MqttSettings


class Retained:
    def __init__(
        self, mqtt: MqttSettings, settings: Settings, topics: Topics, journal: Journal
    ) -> None:
        self._topics, self._journal = topics, journal
        # For each name, so that a node with a copied data folder leaves the other's rooms alone.
        self._key = f"rooms {topics.availability}"
        self._rooms = [source.name for source in settings.sources]
        announced = journal.recall(self._key, list[str])
        if announced is None:
            announced = []
            with suppress(StreamerError):  # a damaged log has its own alert
                announced += LogReader(journal.data_dir).sources()
        gone = sorted(set(announced) - set(self._rooms))
        journal.note(self._key, self._rooms + gone)

        self._removals = {topics.of("room", name): b"" for name in gone}
        self._configs: dict[str, bytes] = {}
        if mqtt.discovery:
            for name in gone:
                self._removals |= dict.fromkeys(
                    config_topics(mqtt, topics.node, name).values(), b""
                )
            for source in settings.sources:
                self._configs |= discovery(mqtt, topics, source)

    def wanted(self, state: NodeState) -> dict[str, bytes]:
        """By topic. The node is `online` last, once nothing stale is left to be believed."""
        rooms = {self._topics.of("room", s): encode(r) for s, r in room_states(state).items()}
        return self._removals | self._configs | rooms | {self._topics.availability: b"online"}

    def confirm(self, held: dict[str, bytes]) -> None:
        """Given what the broker has taken, forget the rooms that are gone from it."""
        if self._removals and self._removals.keys() <= held.keys():
            self._removals = {}
            self._journal.note(self._key, self._rooms)
