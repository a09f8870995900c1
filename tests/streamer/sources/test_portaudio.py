"""Which microphone a source takes."""

import pytest

from streamer.errors import StreamerError
from streamer.sources.portaudio import Device, Wanted, find_input


def take(wanted, *names):
    devices = [Device(number, name, 2, 48000, False) for number, name in enumerate(names)]
    return find_input(wanted, devices).name


@pytest.mark.parametrize("name", ["jab", "Jabra: USB Audio", "Jabra: USB Audio (hw:1,0)"])
@pytest.mark.parametrize("tied_to", [None, "Jabra: USB Audio (hw:1,0)"])
def test_a_microphone_is_found_by_name_under_another_index(name, tied_to):
    moved = "Jabra: USB Audio (hw:3,0)"
    assert take(Wanted(name, ["HDA"], tied_to), "HDA (hw:0,0)", moved) == moved


def test_names_that_hold_one_another_each_find_their_own():
    names = ["room1", "room11", "room1-b"]
    devices = [f"{name}: USB Audio (hw:{card},0)" for card, name in enumerate(names)]
    assert [take(Wanted(n, set(names) - {n}), *devices) for n in names] == devices


def test_a_name_that_fits_two_microphones_takes_neither():
    with pytest.raises(StreamerError, match="several microphones match"):
        take(Wanted("Jabra"), "Jabra (hw:1,0)", "Jabra (hw:2,0)")


@pytest.mark.parametrize(
    ("wanted", "left"),
    [
        (Wanted("room1"), "room11"),
        (Wanted("1"), "room-21"),
        (Wanted("east", ["east wing"]), "east wing: USB Audio"),
        (Wanted("east", tied_to="east"), "north-east"),
        (Wanted("Jabra (hw:1,0)", ["Jabra (hw:2,0)"]), "Jabra (hw:2,0)"),
        (Wanted("Jabra (hw:1,0)", ["Jabra (hw:2,0)"]), "Jabra (hw:3,0)"),
        (Wanted("Jabra (hw:1,0)", [], "Jabra (hw:1,0)", has_twin=True), "Jabra (hw:2,0)"),
    ],
)
def test_a_room_whose_microphone_is_gone_never_takes_anothers(wanted, left):
    with pytest.raises(StreamerError, match="no microphone matches"):
        take(wanted, left)
