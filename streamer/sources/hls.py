"""Follows an HLS playlist, and passes its segments on as one stream of bytes.

FFmpeg's own follower forgets the trusted authorities when it fetches a segment, and starts three
segments back at every reconnection.
"""

import base64
import io
import time
from collections.abc import Iterator
from contextlib import suppress

import av
import m3u8
import requests

from streamer.errors import StreamerError
from streamer.net.urls import host_of
from streamer.sources.certificates import authorities, explain_refusal
from streamer.sources.sound import Bookmark

_LARGEST_BYTES = 64 * 2**20
_LONGEST_SEGMENT_S = 30  # a dead stream takes longer than a segment to notice
_POLLS = 6  # in a segment's length
_OVERDUE = 3  # segments


class Segments(io.RawIOBase):
    """Reads like a pipe. After a failure it ends as one would, and `failure` says why."""

    def __init__(self, url: str, bookmark: Bookmark, timeout_s: float) -> None:
        self.failure: StreamerError | None = None
        self._url, self._bookmark, self._timeout_s = url, bookmark, timeout_s
        self._session = requests.Session()
        playlist = self._playlist()
        if playlist.is_variant:
            self._url = _sound_of(playlist)
            playlist = self._playlist()
        self.segment_s = float(playlist.target_duration or 1)
        self.recorded: bool = playlist.is_endlist
        if not (self.recorded or 0 < self.segment_s <= _LONGEST_SEGMENT_S):
            raise self._unreadable(f"live segments may last at most {_LONGEST_SEGMENT_S} s")
        self.missed_s = self._resume(playlist)
        self._contents, self._content = self._follow(playlist), io.BytesIO()

    def read(self, size: int = -1) -> bytes:
        try:
            while not (data := self._content.read(size)):
                self._content = io.BytesIO(next(self._contents))
        except StreamerError as error:  # it must not be raised through FFmpeg
            self.failure = error
        except (av.FFmpegError, ValueError):
            self.failure = self._unreadable("a segment's key or range is wrong")
        except StopIteration:
            pass
        return data

    def close(self) -> None:
        self._session.close()

    def _resume(self, playlist: m3u8.M3U8) -> float | None:
        """Set the bookmark within the playlist. Returns the seconds passed over, if known."""
        first, count, due = (
            playlist.media_sequence or 0,
            len(playlist.segments),
            self._bookmark.segment,
        )
        if due is None or due > first + 2 * count:  # or the server has begun to count afresh
            self._bookmark.segment = first if self.recorded else first + max(0, count - 1)
            return None
        self._bookmark.segment = max(due, first)
        return (self._bookmark.segment - due) * self.segment_s

    def _follow(self, playlist: m3u8.M3U8) -> Iterator[bytes]:
        begun, fresh = False, time.monotonic()
        while True:
            first, segments = playlist.media_sequence or 0, playlist.segments
            for number, segment in enumerate(segments, first):
                assert self._bookmark.segment is not None
                if number < self._bookmark.segment:
                    continue
                if number > self._bookmark.segment or (begun and segment.discontinuity):
                    raise self._unreadable("its playlist has a break")
                if not begun and (header := segment.init_section):
                    yield self._get(header.absolute_uri, _byte_range([header]))[0]
                part = _byte_range(segments[: number - first + 1])
                content = self._get(segment.absolute_uri, part)[0]
                content = _decrypt(content, self._key(segment, number))
                self._bookmark.segment, begun = number + 1, True
                yield content
                fresh = time.monotonic()
            if playlist.is_endlist:
                return
            if time.monotonic() > fresh + _OVERDUE * self.segment_s:
                raise self._unreadable("its playlist has stopped growing")
            time.sleep(self.segment_s / _POLLS)
            playlist = self._playlist()

    def _playlist(self) -> m3u8.M3U8:
        content, url = self._get(self._url)
        text = content.decode("utf-8-sig", "replace")
        with suppress(ValueError, LookupError, TypeError):
            if text.startswith("#EXTM3U"):
                return m3u8.loads(text, url)
        raise self._unreadable("it is no HLS playlist")

    def _unreadable(self, cause: str) -> StreamerError:
        return StreamerError(f"cannot read {host_of(self._url)}: {cause}.")

    def _key(self, segment: m3u8.Segment, number: int) -> dict[str, str] | None:
        if not (key := segment.key) or key.method == "NONE":
            return None
        if key.method != "AES-128":
            raise self._unreadable("of encrypted HLS, only AES-128 is read")
        vector = int(key.iv, 16) if key.iv else number
        return {"key": self._get(key.absolute_uri)[0].hex(), "iv": f"{vector:032x}"}

    def _get(self, url: str, headers: dict[str, str] | None = None) -> tuple[bytes, str]:
        """The content, and the URL that it came from in the end."""
        content = bytearray()
        try:
            with self._session.get(
                url,
                headers=headers,
                stream=True,
                timeout=self._timeout_s,
                verify=authorities() or True,
            ) as response:
                if not response.ok:
                    raise StreamerError(f"{host_of(url)} answers HTTP {response.status_code}.")
                for part in response.iter_content(2**16):
                    content += part
                    if len(content) > _LARGEST_BYTES:
                        raise StreamerError(f"{host_of(url)} sends an HLS file of over 64 MiB.")
                return bytes(content), response.url
        except requests.RequestException as error:  # its message repeats the URL
            refused = isinstance(error, requests.exceptions.SSLError)
            cause = explain_refusal(url, self._timeout_s) if refused else None
            raise StreamerError(f"cannot open {host_of(url)}: {cause or 'no answer'}.") from None


def _sound_of(master: m3u8.M3U8) -> str:
    """The playlist of the sound alone, or else the one that costs least to fetch."""
    if sounds := [media for media in master.media if media.type == "AUDIO" and media.uri]:
        return str(max(sounds, key=lambda media: media.default == "YES").absolute_uri)
    return str(min(master.playlists, key=lambda each: each.stream_info.bandwidth).absolute_uri)


def _byte_range(parts: list[m3u8.Segment]) -> dict[str, str] | None:
    """The header for the last of these. A range without a start follows the one before it."""
    start = end = 0
    for part in parts:
        length, _, offset = (part.byterange or "0").partition("@")
        start = int(offset or end)
        end = start + int(length)
    return {"Range": f"bytes={start}-{end - 1}"} if end > start else None


def _decrypt(content: bytes, key: dict[str, str] | None) -> bytes:
    if key is None:
        return content
    url = f"crypto:data:application/octet-stream;base64,{base64.b64encode(content).decode()}"
    options = key | {"protocol_whitelist": "crypto,data"}
    with av.open(url, format="data", options=options) as container:
        return b"".join(map(bytes, container.demux()))
