"""The options that several commands share, so that each is spelt and explained once."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from streamer.formatting import Format

ConfigOption = Annotated[
    Path | None,
    Option("--config", metavar="FILE", help="Settings in TOML; other options override them."),
]
DataDirOption = Annotated[
    Path | None,
    Option(
        "--data-dir",
        metavar="DIR",
        help="Where the log, keys and baselines are kept.",
        show_default="your user data folder",
    ),
]
ModelOption = Annotated[
    str | None,
    Option(
        "--model",
        metavar="NAME|PATH",
        help="default, accurate, paper, or a bundle from `quaver train`.",
        show_default="default",
    ),
]
JobsOption = Annotated[
    int | None,
    Option("--jobs", "-j", metavar="N", min=1, help="Cores to use.", show_default="all"),
]
FormatOption = Annotated[
    Format, Option("--format", case_sensitive=False, help="How to print the results.")
]
AnnotationsOption = Annotated[
    Path | None,
    Option("--annotations", metavar="CSV", help="Columns for each clip, joined to its features."),
]
TrackOption = Annotated[
    int | None,
    Option(
        "--track",
        metavar="N",
        min=1,
        help="Which sound track to read, counted from 1.",
        show_default="the file's default",
    ),
]
ChannelOption = Annotated[
    str | None,
    Option(
        "--channel",
        metavar="N|each",
        help="One channel, counted from 1, or each on its own.",
        show_default="their mix",
    ),
]
SpeakersOption = Annotated[
    Path | None,
    Option(
        "--speakers",
        metavar="FILE|DIR",
        help="Who speaks when, as RTTM or TextGrid. The rows are then by speaker.",
    ),
]
RawOption = Annotated[
    str | None,
    Option(
        "--raw",
        metavar="ENCODING:RATE:CHANNELS",
        help="The input is raw sound with no header, such as s16le:16000:1.",
    ),
]
WholeOption = Annotated[
    bool, Option("--whole", help="One row a file, treating all its speech as one utterance.")
]
PathsArgument = Annotated[
    list[Path],
    # An unreadable file is reported in its turn, and does not stop the others.
    Argument(
        metavar="PATH...", readable=False, help="Audio or video files, folders of them, or -."
    ),
]
