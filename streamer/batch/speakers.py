"""Who speaks when, from a diariser's RTTM or a TextGrid."""

import codecs
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from dsp.errors import QuaverError
from streamer.batch.files import Recording
from streamer.batch.praat import Interval, parse_textgrid
from streamer.batch.turns import Turns

MOST_BYTES = 32 * 2**20
_SUFFIXES = (".rttm", ".textgrid")
_SPEAKER_TIERS = ("speaker", "speakers")
_OTHER_RECORDS = "SEGMENT NOSCORE NO_RT_METADATA LEXEME NON-LEX NON-SPEECH FILLER EDIT IP SU CB A/P"
_OTHER_RECORDS += " SPKR-INFO"
_SECONDS = re.compile(r"\+?(\d{1,9}\.?\d*|\.\d+)(e(-\d+|\+?0*\d))?", re.ASCII | re.IGNORECASE)


def read_speakers(path: Path, recordings: Sequence[Recording]) -> dict[Path, Turns]:
    """The turns of each recording that has any, from one file or from a folder of them.

    Recordings are matched by name, unless there is only one, and the turns of only one.
    """
    named: dict[str, list[Interval]] = {}
    for file in _files(path):
        for name, turns in _read(file, alone=path.is_dir()).items():
            if named.setdefault(_key(name), turns) is not turns:
                raise QuaverError(f'{path} gives the speakers of "{name}" twice. Keep one file.')
    paths = {recording.path for recording in recordings if not recording.fault}
    if len(paths) == len(named) == 1 and not path.is_dir():
        return {paths.pop(): Turns(*named.values())}
    keys = {each: next((key for key in _keys(each) if key in named), "") for each in paths}
    for key, count in Counter(keys.values()).items():
        if key and count > 1:
            raise QuaverError(
                f'"{key}" in {path} fits {count} recordings. Give them one at a time.'
            )
    return {each: Turns(named[key]) for each, key in keys.items() if key}


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [each for each in path.rglob("[!.]*") if each.suffix.lower() in _SUFFIXES]
    if not files:
        raise QuaverError(f"{path} holds no RTTM or TextGrid files.")
    return sorted(files)


def _key(name: str) -> str:
    """An RTTM cannot hold spaces in a name, so diarisers write underscores."""
    return unicodedata.normalize("NFC", Path(name).name).casefold().replace(" ", "_")


def _keys(recording: Path) -> tuple[str, str]:
    return _key(recording.name), _key(recording.stem)


def _read(file: Path, *, alone: bool) -> dict[str, list[Interval]]:
    """Turns by recording. If `alone`, a file that describes one recording is named after it."""
    try:
        with file.open("rb") as opened:
            content = opened.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise QuaverError(f"it is too large: the limit is {MOST_BYTES >> 20} MiB")
        if content.startswith(b"ooBinaryFile"):
            raise QuaverError('it is binary. In Praat, choose "Save as text file"')
        wide = content.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE))  # as Praat saves
        text = content.decode("utf-16" if wide else "utf-8-sig")
        named = {file.stem: _textgrid_turns(text)} if "ooTextFile" in text[:80] else _rttm(text)
    except OSError as error:
        raise QuaverError(f"cannot read {file}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise QuaverError(f"{file} is not UTF-8 or UTF-16 text. Save it as UTF-8.") from error
    except QuaverError as error:
        raise QuaverError(f"{file}: {error}.") from None
    if not (alone or any(named.values())):
        raise QuaverError(f"{file} holds no speaker's turn.")
    if len(named) > 1 or not alone:
        return named
    return {file.stem: next(iter(named.values()), [])}


def _textgrid_turns(text: str) -> list[Interval]:
    tiers = parse_textgrid(text)
    listing = [tier for tier in tiers if tier.name.casefold() in _SPEAKER_TIERS]
    if listing or len(tiers) == 1:
        return [interval for tier in listing or tiers for interval in tier.intervals]
    return [each._replace(text=tier.name) for tier in tiers for each in tier.intervals]


def _rttm(text: str) -> dict[str, list[Interval]]:
    named = defaultdict(list)
    for number, fields in _records(text):
        if fields[0].upper() != "SPEAKER" or not 8 <= len(fields) <= 10:
            raise QuaverError(
                f"line {number} is neither a TextGrid's nor an RTTM's, such as "
                "SPEAKER interview 1 0.50 2.30 <NA> <NA> anna <NA> <NA>"
            )
        if wrong := [time for time in fields[3:5] if not _SECONDS.fullmatch(time)]:
            raise QuaverError(f'line {number}: "{wrong[0]:.40}" is not seconds, such as 2.30')
        if fields[7] == "<NA>" or not all(re.fullmatch(r"<NA>|[-\d.]+", f) for f in fields[8:]):
            raise QuaverError(f"line {number}: the eighth field must name the speaker, in one word")
        start_s, length_s = map(float, fields[3:5])
        named[fields[1]].append(Interval(start_s, start_s + length_s, fields[7]))
    return named


def _records(text: str) -> Iterator[tuple[int, list[str]]]:
    others = _OTHER_RECORDS.split()
    for number, line in enumerate(text.splitlines(), 1):
        fields = line.removeprefix("\ufeff").partition(";;")[0].split()
        if fields and fields[0].upper() not in others and not fields[0].startswith("#"):
            yield number, fields
