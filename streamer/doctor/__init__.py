"""Checks a set-up, and says how to mend it."""

from collections.abc import Iterator

from streamer.doctor import machine, outputs, sound_checks, swap
from streamer.doctor.finding import Finding
from streamer.settings import Settings


def examine(settings: Settings) -> Iterator[Finding]:
    running = machine.running_node(settings)
    yield from sound_checks.check_sources(settings, running)
    yield sound_checks.check_model(settings)
    yield from machine.check_ports(settings, running)
    yield from outputs.check_files(settings)
    yield from outputs.check_extras(settings)
    yield from outputs.check_outputs(settings)
    yield from machine.check_disk(settings)
    yield from swap.check_memory(settings)
    yield machine.check_clock(settings)
