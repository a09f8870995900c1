"""Finding a microphone among PortAudio's devices."""

import re
from collections.abc import Iterable, Sequence
from types import ModuleType
from typing import NamedTuple

from streamer.errors import StreamerError

_CARD = re.compile(r"\s*\(hw:\d+,\d+\)\s*$")
_MOST_REAL_CHANNELS = 16  # a sound server claims 32 or more, all copies of one or two
_PART, _MOVED, _WHOLE = 1, 2, 3  # how a name fits a device; a moved one has another card number


class Device(NamedTuple):
    number: int
    name: str
    channels: int
    rate: int
    default: bool

    def channels_to_open(self, highest_wanted: int | None) -> int:
        if highest_wanted and highest_wanted > self.channels:
            raise StreamerError(
                f'"{self.name}" has {self.channels} channel(s), so no channel {highest_wanted}.'
            )
        if self.channels <= _MOST_REAL_CHANNELS:
            return self.channels
        return max(2, highest_wanted or 2)


def load_portaudio() -> ModuleType:
    try:
        import sounddevice
    except OSError as error:
        raise StreamerError(
            "a microphone needs PortAudio, which is not installed. "
            "On Debian: sudo apt install libportaudio2."
        ) from error
    except Exception as error:  # sounddevice's own error cannot be named until it has loaded
        raise StreamerError(f"PortAudio cannot start: {error}.") from error
    return sounddevice


def list_inputs() -> list[Device]:
    """The inputs as they were when this process first asked."""
    sounddevice = load_portaudio()
    default = sounddevice.default.device[0]
    return [
        Device(n, d["name"], d["max_input_channels"], round(d["default_samplerate"]), n == default)
        for n, d in enumerate(sounddevice.query_devices())
        if d["max_input_channels"] > 0
    ]


def without_card(name: str) -> str:
    """ALSA ends a name with its card number, which changes when the device is plugged in again."""
    return _CARD.sub("", name).strip().casefold()


class Wanted(NamedTuple):
    """Which microphone a source may take."""

    name: str | None  # None is the default microphone
    rivals: Sequence[str] = ()  # what other sources ask for
    tied_to: str | None = None  # the device that it had before
    has_twin: bool = False  # that one had a twin


def has_twin(name: str, others: Iterable[str]) -> bool:
    """Whether only the card number tells this device from another."""
    return any(other != name and without_card(other) == without_card(name) for other in others)


def find_input(wanted: Wanted, devices: list[Device]) -> Device:
    """By its whole name or a part, but never one that is, or may be, another room's."""
    if not devices:
        raise StreamerError("no microphone was found.")
    found = "Found: " + ", ".join(f'"{device.name}"' for device in devices)
    if wanted.name is None:
        if default := next((device for device in devices if device.default), None):
            return default
        raise StreamerError(f"there is no default microphone. {found}. Pick one with --device.")
    name, tied_to = wanted.name, wanted.tied_to
    twin = wanted.has_twin or (bool(_CARD.search(name)) and has_twin(name, wanted.rivals))
    fits = {}
    for device in devices:
        fit = _fit(name, device.name)
        claimed = any(_fit(rival, device.name) > fit for rival in wanted.rivals)
        stranger = tied_to and without_card(tied_to) != without_card(device.name)
        moved = device.name != tied_to if tied_to else fit[0] == _MOVED
        if fit[0] and not (claimed or stranger or (twin and moved)):
            fits[device] = fit
    matches = [device for device, fit in fits.items() if fit == max(fits.values())]
    if len({device.name for device in matches}) == 1:
        return matches[0]
    problem = "several microphones match" if matches else "no microphone matches"
    raise StreamerError(f'{problem} "{name}". {found}. See `quaver devices`.')


def _fit(name: str, device: str) -> tuple[int, int]:
    """How closely a name fits a device. Of two parts of a device's name, the longer is closer."""
    name = name.strip().casefold()
    if name == device.casefold():
        return _WHOLE, 0
    if without_card(name) == without_card(device):
        return _MOVED, 0
    # A number is matched whole, so that "room1" is no part of "room11".
    before, after = r"(?<!\d)" * name[0].isdigit(), r"(?!\d)" * name[-1].isdigit()
    found = re.search(before + re.escape(name) + after, device.casefold())
    return (_PART, len(name)) if found else (0, 0)
