"""Runs the dashboard on a thread of its own."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Self

from streamer.errors import import_extra
from streamer.settings.web import WebSettings
from streamer.web.server_socket import listen, renew_certificate, tls_context

CERTIFICATE_CHECK_S = 3600


class Dashboard:
    """Serves the pages for these nodes from when it is entered, at `url`.

    One that `remembers` keeps the nodes' names and rooms for its next start. `trouble` gives a
    sentence for every page while the dashboard has a fault of its own.
    """

    def __init__(
        self,
        settings: WebSettings,
        endpoints: Sequence[str],
        *,
        data_dir: Path,
        timezone: str | None = None,
        remembers: bool = False,
        trouble: Callable[[], str | None] = lambda: None,
    ) -> None:
        import_extra("aiohttp", "web", "the dashboard")
        self._settings = settings
        self._endpoints = endpoints
        self._data_dir = data_dir
        self._timezone = timezone
        self._remembers = remembers
        self._trouble = trouble
        self._started: Future[int] = Future()
        self._stopped: Future[None] = Future()
        self._thread = threading.Thread(target=self._run, name="dashboard", daemon=True)
        self.port = 0

    @property
    def url(self) -> str:
        scheme = "https" if self._settings.certificate else "http"
        host = self._settings.host.strip("[]")
        local = f"{scheme}://{f'[{host}]' if ':' in host else host}:{self.port}"
        return f"{self._settings.public_origin or local}/"

    def __enter__(self) -> Self:
        self._thread.start()
        self.port = self._started.result()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set_result(None)
        self._thread.join()

    def _run(self) -> None:
        try:
            asyncio.run(self._serve())
        except Exception as error:
            if self._started.done():
                raise
            self._started.set_exception(error)

    async def _serve(self) -> None:
        from aiohttp import web

        from streamer.web.app import make_runner
        from streamer.web.nodes import Building
        from streamer.web.rendering import compile_templates

        tls = tls_context(self._settings)
        building = Building(
            self._endpoints,
            self._data_dir,
            timezone=self._timezone,
            shifts=self._settings.shift_starts,
            remembers=self._remembers,
            trouble=self._trouble,
        )
        runner = make_runner(self._settings, building, self._data_dir)
        with listen(self._settings) as listener:
            await runner.setup()
            try:
                await web.SockSite(runner, listener, ssl_context=tls).start()
                self._started.set_result(listener.getsockname()[1])
                await compile_templates()
                stopped = asyncio.wrap_future(self._stopped)
                while not stopped.done():
                    await asyncio.wait([stopped], timeout=CERTIFICATE_CHECK_S)
                    if tls:
                        renew_certificate(tls, self._settings)
            finally:
                await runner.cleanup()
