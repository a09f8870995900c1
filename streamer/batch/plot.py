"""Draws a recording's spectrogram and pitch over its utterances and decisions."""

import io
import warnings
from collections.abc import Sequence

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft

from dsp.pitch import PitchStream
from dsp.units import FRAME_S, HOP, RATE, Samples
from streamer.batch.destinations import Destinations
from streamer.batch.files import Recording
from streamer.batch.listing import Record
from streamer.formatting import printable

_WINDOW = np.hanning(400).astype(np.float32)  # 25 ms, which shows the harmonics
_MOST_COLUMNS = 4000  # of a spectrogram; past this, neighbours are averaged
_MOST_CHANNELS = 8
_RANGE_DB = 65
_WIDTH_INCHES = 13
# Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = {
    "neutral": "#BBBBBB",
    "sadness": "#56B4E9",
    "joy": "#F0E442",
    "anger": "#CC79A7",
    "fear": "#D55E00",
}
_INK, _PITCH = "#222222", "#0072B2"


class _Sketch:
    """One channel's spectrogram and pitch. However long it is, it takes little memory."""

    def __init__(self) -> None:
        self.power: Samples = np.empty((0, len(_WINDOW) // 2 + 1), np.float32)  # time by frequency
        self.frames_per_column = 1
        self._samples: Samples = np.zeros(len(_WINDOW) // 2, np.float32)
        self._pending = self.power
        self._pitch, self._f0_hz = PitchStream(), list[Samples]()

    def feed(self, samples: Samples) -> None:
        self._f0_hz += [pitch.f0_hz for pitch in self._pitch.feed(samples)]
        self._samples = np.concatenate([self._samples, samples])
        if len(self._samples) < len(_WINDOW):
            return
        windows = sliding_window_view(self._samples, len(_WINDOW))[::HOP]
        self._samples = self._samples[len(windows) * HOP :]
        frames = np.concatenate([self._pending, np.abs(rfft(windows * _WINDOW)) ** 2])
        columns, self._pending = _averaged(frames, self.frames_per_column)
        self.power = np.concatenate([self.power, columns])
        if len(self.power) > _MOST_COLUMNS:
            self.power, odd = _averaged(self.power, 2)
            self._pending = np.concatenate([odd.repeat(self.frames_per_column, 0), self._pending])
            self.frames_per_column *= 2

    def finish_pitch(self) -> Samples:
        return np.concatenate([*self._f0_hz, *(pitch.f0_hz for pitch in self._pitch.flush())])


def _averaged(rows: Samples, count: int) -> tuple[Samples, Samples]:
    """The mean of every `count` rows, and the rows left over."""
    whole = len(rows) - len(rows) % count
    return rows[:whole].reshape(-1, count, rows.shape[1]).mean(axis=1), rows[whole:]


class Plot:
    def __init__(self, places: Destinations, recording: Recording) -> None:
        self._places, self._recording = places, recording
        self._sketches: list[_Sketch] = []
        self._channels = 0

    def feed(self, block: Samples) -> None:
        self._channels, shown = len(block), block[:_MOST_CHANNELS]
        self._sketches = self._sketches or [_Sketch() for _ in shown]
        for sketch, samples in zip(self._sketches, shown, strict=True):
            sketch.feed(samples)

    def save(self, records: Sequence[Record]) -> None:
        if not (self._sketches and len(self._sketches[0].power)):
            return
        picture = io.BytesIO()
        # Names are text, not formulas, and may be in a script that the font lacks.
        with mpl.rc_context({"text.parse_math": False}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")
            self._draw(records).savefig(picture, format=self._places.suffix[1:].lower(), dpi=130)
        self._places.write(self._recording, picture.getvalue())

    def _draw(self, records: Sequence[Record]) -> Figure:
        count = len(self._sketches)
        lanes = max((len(_lanes(record)) for record in records), default=1)
        heights = [2.4, 1.6, 0.3 * lanes, 1.2] * count
        figure = Figure(figsize=(_WIDTH_INCHES, sum(heights) + 1.3), layout="constrained")
        axes = figure.subplots(4 * count, sharex=True, height_ratios=heights).reshape(count, 4)
        for channel, (sketch, panels) in enumerate(zip(self._sketches, axes, strict=True), 1):
            own = [record for record in records if record.get("channel", 1) == channel]
            _draw_sound(panels[0], panels[1], sketch)
            _draw_labels(panels[2], own)
            _draw_scores(panels[3], own)
            if self._channels > 1:
                panels[0].set_title(f"Channel {channel} of {self._channels}", loc="left")
        axes[-1, -1].set_xlabel("Time (s)")
        figure.suptitle(printable(self._recording.name))
        figure.align_ylabels()
        key = [Patch(color=colour, label=emotion) for emotion, colour in _COLOURS.items()]
        key += axes[0, -1].get_legend_handles_labels()[0]
        figure.legend(handles=key, loc="outside lower center", ncols=len(key), frameon=False)
        return figure


def _draw_sound(spectrogram: Axes, pitch: Axes, sketch: _Sketch) -> None:
    level_db = 10 * np.log10(sketch.power.T + 1e-12)
    top_db = max(np.percentile(level_db, 99.9), -120 + _RANGE_DB)
    duration_s = len(sketch.power) * sketch.frames_per_column * FRAME_S
    spectrogram.imshow(
        level_db,
        cmap="Greys",
        origin="lower",
        aspect="auto",
        extent=(0, duration_s, 0, RATE / 2000),
        vmin=top_db - _RANGE_DB,
        vmax=top_db,
    )
    spectrogram.set_ylabel("Frequency (kHz)")
    voiced = np.flatnonzero(f0_hz := sketch.finish_pitch())
    pitch.plot(voiced * FRAME_S, f0_hz[voiced], ".", ms=2, color=_PITCH, rasterized=True)
    pitch.set(ylabel="Pitch (Hz)", xlim=(0, duration_s), yscale="log", ylim=(50, 1050))
    pitch.set_yticks(ticks := [50, 100, 200, 400, 800], map(str, ticks))
    pitch.minorticks_off()
    pitch.grid(alpha=0.3)


def _lanes(record: Record) -> dict[str, str]:
    lanes = {"speaker": record["speaker"]} if "speaker" in record else {}
    lanes["emotion"] = record["emotion"].label
    return lanes | {name: head.label for name, head in record.get("heads", {}).items()}


def _draw_labels(axes: Axes, records: Sequence[Record]) -> None:
    names = list(_lanes(records[0])) if records else ["no speech"]
    letters_per_s = 15 * _WIDTH_INCHES / axes.get_xlim()[1]
    for lane, name in enumerate(names):
        labels = [_lanes(record)[name] for record in records]
        shades = {label: f"C{index}" for index, label in enumerate(sorted(set(labels)))}
        colours = [
            _COLOURS[label] if name == "emotion" else (shades[label], 0.4) for label in labels
        ]
        spans = [(record["start_s"], record["end_s"] - record["start_s"]) for record in records]
        axes.broken_barh(spans, (lane - 0.42, 0.84), facecolors=colours)
        for (start_s, length_s), label in zip(spans, labels, strict=True):
            if len(label) <= length_s * letters_per_s:
                middle_s = start_s + length_s / 2
                axes.text(middle_s, lane, printable(label), ha="center", va="center", size=8)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)


def _draw_scores(axes: Axes, records: Sequence[Record]) -> None:
    starts, ends = ([record[field] for record in records] for field in ("start_s", "end_s"))
    axes.axhline(0.5, color=_INK, linewidth=0.6, linestyle=":")
    axes.set(ylabel="Probability", ylim=(-0.06, 1.06), yticks=[0, 0.5, 1])
    if records and (deception := records[0]["deception"]):
        label = f"deception (weak evidence, reliability {deception.reliability:.2f})"
        scores = [record["deception"].probability for record in records]
        axes.hlines(scores, starts, ends, _INK, linewidth=1, label=label)
    scores = [record["fear"].probability for record in records]
    label = "fear (detected from 0.5)"
    axes.hlines(scores, starts, ends, _COLOURS["fear"], linewidth=3, label=label)
