"""`quaver listen` and `quaver demo`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from streamer.cli.options import (
    ConfigOption,
    DataDirOption,
    FormatOption,
    ModelOption,
    RawOption,
    TrackOption,
)
from streamer.errors import NoMicrophone, StreamerError
from streamer.formatting import Format

if TYPE_CHECKING:
    from streamer.settings.source import SourceSettings

logger = logging.getLogger(__name__)

FastOption = Annotated[bool, Option("--fast", help="Play files as fast as they can be analysed.")]
WebOption = Annotated[
    int | None, Option(metavar="PORT", min=0, max=65535, help="Also serve the dashboard here.")
]


def listen(
    device: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A microphone, by part of its name. Can be repeated."),
    ] = None,
    input: Annotated[
        list[str] | None,
        Option(metavar="FILE|URL|-", help="A file, a stream or a pipe. Can be repeated."),
    ] = None,
    track: TrackOption = None,
    raw: RawOption = None,
    fast: FastOption = False,
    publish: Annotated[
        str | None,
        Option(
            metavar="ENDPOINT", show_default="tcp://127.0.0.1:5556", help="Where events go out."
        ),
    ] = None,
    web: WebOption = None,
    quiet: Annotated[bool, Option("--quiet", help="Publish the events, but print none.")] = False,
    format: FormatOption = Format.table,
    model: ModelOption = None,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """Monitor the microphone, or other sources, and publish events."""
    from msgspec.structs import replace

    from streamer.net.endpoints import Endpoint
    from streamer.settings import load_settings
    from streamer.settings.source import SourceSettings
    from streamer.terminal.foreground import run_node

    settings = load_settings(config, data_dir=data_dir, model=model)
    if (track or raw) and not input:
        raise StreamerError("--track and --raw go with --input.")
    named = _sources(device or [], input or [], track=track, raw=raw)
    sources = named or settings.sources or [SourceSettings(name="microphone")]
    attended = [source.name for source in sources] if named or not settings.sources else []
    settings = replace(
        settings,
        sources=sources,
        publish=str(Endpoint.parse(publish or settings.publish)),
        web=settings.web if web is None else replace(settings.web, port=web),
    )
    try:
        succeeded = run_node(settings, None if quiet else format, fast=fast, attended=attended)
    except NoMicrophone as error:
        raise StreamerError(
            f"{error} Without a microphone, try `quaver demo` or `quaver listen --input FILE`."
        ) from error
    if not succeeded:
        raise Exit(1)


def demo(
    fast: FastOption = False,
    web: WebOption = None,
    format: FormatOption = Format.table,
    model: ModelOption = None,
) -> None:
    """Run the whole chain on a built-in synthetic recording."""
    import tempfile

    from streamer.datadir import memory_path, write_private
    from streamer.settings import DEMO, DEMO_MEMORY, ModelSettings, Settings
    from streamer.settings.source import SourceSettings
    from streamer.settings.web import WebSettings
    from streamer.terminal.foreground import run_node

    looping = web is not None and not fast  # or there would soon be nothing to look at
    logger.info(
        "A synthetic resident talks. The television, which this room has already learned, plays a "
        "frightened scene. Then the resident cries out over the weather forecast. A ZeroMQ "
        "subscriber shows what Quaver makes of it. Nothing is played aloud.%s",
        " It repeats until Ctrl-C." if looping else "",
    )
    with tempfile.TemporaryDirectory(prefix="quaver-demo-") as folder:
        write_private(memory_path(Path(folder), "synthetic"), DEMO_MEMORY.read_bytes())
        settings = Settings(
            node="demo",
            data_dir=Path(folder),
            publish="tcp://127.0.0.1:*",
            model=ModelSettings(name=model or "default"),
            sources=[SourceSettings(name="synthetic", file=DEMO, loop=looping)],
            web=WebSettings(port=web),
        )
        if not run_node(settings, format, fast=fast):
            raise Exit(1)


def _sources(devices: list[str], inputs: list[str], **decoding: object) -> "list[SourceSettings]":
    from streamer.names import derive_name
    from streamer.net.urls import check_url, host_of
    from streamer.settings.source import STDIN, STREAM_SCHEMES, SourceSettings

    sources: list[SourceSettings] = []

    def add(text: str, **where: object) -> None:
        name = derive_name(text, (source.name for source in sources))
        sources.append(SourceSettings(name=name, **where))  # type: ignore[arg-type]

    for device in devices:
        add(device, device=device)
    for text in inputs:
        if "://" in text:
            check_url(text, STREAM_SCHEMES)
            add(host_of(text), url=text, **decoding)
        elif (path := Path(text)) == STDIN or path.exists():
            add("stdin" if path == STDIN else path.stem, file=path, **decoding)
        else:
            # What has an @ may be a URL with its scheme forgotten, and a password before it.
            raise StreamerError(f"cannot read {text.rpartition('@')[2]}: there is no such file.")
    return sources
