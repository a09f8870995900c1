"""Gathers the calm speech for a baseline, as measurements. No sound is kept."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

from dsp.errors import AudioError
from models.extractor import Extractor, measure_file
from models.measurement import Measurement, Measurer
from streamer.batch.files import find_recordings
from streamer.batch.silence import why_no_utterance
from streamer.batch.terminal import ProgressBar
from streamer.settings.source import SourceSettings

logger = logging.getLogger(__name__)

PATIENCE_S = 15  # without an utterance; the longest takes 8 s to arrive


def from_files(paths: Sequence[Path], measurer: Measurer) -> Iterator[Measurement]:
    """One bad file spoils the whole: a baseline from the rest is not what was asked for."""
    recordings = find_recordings(paths)
    with ProgressBar(len(recordings)) as bar:
        for done, recording in enumerate(recordings):
            bar.update(done, "Measuring")
            try:
                if recording.fault:
                    raise AudioError(recording.fault)
                utterances = list(measure_file(recording.path, measurer))
            except AudioError as error:
                raise AudioError(f"{recording.name}: {error}") from error
            if not utterances:
                logger.info("%s: %s", recording.name, why_no_utterance(recording.path))
            yield from utterances


def from_source(
    source: SourceSettings, measurer: Measurer, seconds: float
) -> Iterator[Measurement]:
    """Listen until there are `seconds` of speech, or the speaker has stopped."""
    from streamer.sources.inputs import open_sound

    heard_s = quiet_s = 0.0
    with open_sound(source) as sound, ProgressBar(seconds) as bar:
        extractor = Extractor(measurer, rate=sound.rate, channels=sound.channels)
        logger.info(
            "Listening to %s. Talk or read aloud calmly, alone and from the usual place, "
            "for %g seconds. No sound is kept.",
            source.name,
            seconds,
        )
        for block in sound:
            quiet_s += len(block) / sound.rate
            for utterance in extractor.feed(block):
                heard_s += utterance.end_s - utterance.start_s
                quiet_s = 0
                yield utterance
            bar.update(heard_s, f"{heard_s:.0f} of {seconds:g} s of speech")
            if heard_s >= seconds or quiet_s >= PATIENCE_S:
                break
        yield from extractor.flush()
