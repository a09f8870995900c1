"""Holds a file against what its own framing says of its length, which FFmpeg keeps to itself."""

import os
import re
import struct
from typing import BinaryIO

TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LYRICSBEGIN")
CUT_SHORT = "it is cut short at {:.1f} s"
UNFINISHED = "its header ends it at {:.1f} s, though the file goes on"
LARGEST_STATED = 0x7F000000  # of 32-bit sizes: a writer that cannot seek back leaves a larger one

# Where a header gives the size of the file: WAV and AVI, RF64, Wave64, AIFF and AU.
_SIZES = {b"RIFF": "<4xI", b"RF64": "<20xQ", b"riff": "<16xQ", b"FORM": ">4xI", b".snd": ">8xI"}
_MATROSKA = re.compile(rb"\x1aE\xdf\xa3.{,80}?\x18S\x80g\x01(.{7})", re.DOTALL)
_SLACK_BYTES = 256  # writers disagree on whether a size counts the header
_LONGEST_OGG_PAGE = 65307


def length_fault(file: BinaryIO, read_bytes: int) -> str:
    """CUT_SHORT, UNFINISHED or nothing, for a file whose sound was read as far as `read_bytes`."""
    head, size = file.read(128), file.seek(0, os.SEEK_END)
    if head.startswith(b"OggS"):
        file.seek(max(size - _LONGEST_OGG_PAGE, 0))
        return CUT_SHORT if _ends_within_a_page(file.read()) else ""
    stated = stated_size(head)
    if stated > size + _SLACK_BYTES:
        return CUT_SHORT
    end = file.seek(max(stated + 8, read_bytes))
    if head[8:12] == b"WAVE" and stated and end + _SLACK_BYTES < 0.9 * size:
        rest = file.read(_SLACK_BYTES)  # a recorder that died leaves the size it last wrote
        return UNFINISHED if any(rest) and not rest.upper().startswith((*TAGS, b"LIST")) else ""
    return ""


def stated_size(head: bytes) -> int:
    """The size that a file's first bytes give it, or 0."""
    if found := _MATROSKA.match(head):
        size = int.from_bytes(found[1])
        return size if size < 2**48 else 0
    if layout := _SIZES.get(head[:4]):
        (size,) = struct.unpack_from(layout, head.ljust(32, b"\0"))
        return size if size < (2**48 if "Q" in layout else LARGEST_STATED) else 0
    return 0


def _ends_within_a_page(tail: bytes) -> bool:
    """Many recorders never mark their last page as such, so only a broken one tells."""
    page = tail[tail.rfind(b"OggS\0") :]
    if not page.startswith(b"OggS"):
        return False
    header = 27 + sum(page[26:27])
    return len(page) < header + sum(page[27:header])
