"""From settings to open sound."""

from collections.abc import Iterator, Sequence

from streamer.settings.source import STDIN, SourceSettings
from streamer.sources.microphone import Microphone
from streamer.sources.portaudio import Wanted
from streamer.sources.sound import Block, Bookmark, Sound, select_channel


def group_by_input(sources: Sequence[SourceSettings]) -> list[list[SourceSettings]]:
    """A device opens only once, so the sources that are its channels share it."""
    groups: dict[object, list[SourceSettings]] = {}
    for source in sources:
        own = source.name if source.file not in (None, STDIN) else None
        device = source.device and source.device.strip().casefold()
        groups.setdefault((device, source.url, source.file, source.track, own), []).append(source)
    return list(groups.values())


def open_input(
    group: Sequence[SourceSettings], others: Sequence[SourceSettings], bookmark: Bookmark
) -> Sound:
    """All the channels of the input that these sources share."""
    source = group[0]
    if source.file is None and source.url is None:
        rivals = [other.device for other in others if other.device and other not in group]
        microphone = Microphone(
            Wanted(source.device, rivals, bookmark.device, bookmark.has_twin),
            max(member.channel or 0 for member in group) or None,
        )
        bookmark.device = microphone.device
        bookmark.has_twin |= microphone.has_twin
        return microphone
    from streamer.sources import media

    if source.file is None:
        return media.open_url(source, bookmark)
    return media.open_stdin(source) if source.file == STDIN else media.open_file(source)


def open_sound(source: SourceSettings, others: Sequence[SourceSettings] = ()) -> Sound:
    """One source by itself, outside a node."""
    return _Channels(open_input([source], others, Bookmark()), source.channel)


class _Channels(Sound):
    def __init__(self, sound: Sound, channel: int | None) -> None:
        self._sound = sound
        try:
            self._columns = select_channel(channel, sound.channels)
        except BaseException:
            sound.close()
            raise
        self.rate, self.recorded = sound.rate, sound.recorded
        self.channels = self._columns.stop - self._columns.start

    def __iter__(self) -> Iterator[Block]:
        return (block[:, self._columns] for block in self._sound)

    def close(self) -> None:
        self._sound.close()
