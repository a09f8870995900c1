"""Prometheus metrics."""

import shutil
from collections import Counter
from collections.abc import Iterator
from typing import Any, get_args

from streamer.errors import StreamerError, import_extra
from streamer.events import NODE_ITSELF, Alert, Event, State, Utterance
from streamer.log.journal import Journal
from streamer.messages.reasons import REASONS
from streamer.monitor.loop import Monitor
from streamer.outputs.follower import Follower
from streamer.outputs.output import Output
from streamer.settings.output_tables import MetricsSettings

_PATIENCE_S = 10


class Metrics(Follower):
    batch = 1000
    keeps_place = False  # counters start at zero with the process

    def __init__(
        self, settings: MetricsSettings, journal: Journal, monitor: Monitor, outputs: list[Output]
    ) -> None:
        self._prometheus = prometheus = import_extra("prometheus_client", "metrics", "Prometheus")
        super().__init__("metrics", journal)
        self._monitor, self._outputs = monitor, outputs
        self._utterances: Counter[str] = Counter()
        self._alerts: Counter[tuple[str, str]] = Counter()
        registry = prometheus.CollectorRegistry()
        registry.register(self)
        prometheus.ProcessCollector(registry=registry)
        try:
            self._server, _ = prometheus.start_http_server(
                settings.port,
                settings.host,
                registry,
                certfile=settings.certificate,
                keyfile=settings.private_key,
                client_cafile=settings.client_ca_file,
                client_auth_required=bool(settings.client_ca_file),
            )
        except OSError as error:
            place = f"{settings.host}:{settings.port}"
            raise StreamerError(f"cannot serve metrics on {place}: {error}") from error
        if settings.certificate:  # or the one thread that accepts would wait on a stalled client
            self._server.socket.do_handshake_on_connect = False
        self._server.RequestHandlerClass.timeout = _PATIENCE_S
        self._server.handle_error = lambda *_: None  # a client that is refused or too slow

    def deliver(self, events: list[Event]) -> None:
        for event in events:
            if isinstance(event, Utterance):
                self._utterances[event.source] += 1
            elif isinstance(event, Alert) and event.cause == "new":
                self._alerts[event.source, event.reason] += 1

    def finish(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def collect(self) -> Iterator[Any]:
        state, journal = self._monitor.state, self._journal
        core = self._prometheus.metrics_core

        def family(name: str, meaning: str, labels: str, samples: dict[Any, Any]) -> Any:
            kind = core.CounterMetricFamily if name.endswith("_total") else core.GaugeMetricFamily
            metric = kind(f"quaver_{name}", meaning, labels=["node", *labels.split()])
            for key, value in samples.items():
                if value is not None:
                    metric.add_metric(
                        [state.node, *(key if isinstance(key, tuple) else [key])], value
                    )
            return metric

        def by_source(field: str) -> dict[str, Any]:
            return {status.source: getattr(status, field) for status in state.sources}

        states = by_source("state")
        in_state = {(s, name): states[s] == name for s in states for name in get_args(State)}
        no_alerts = {  # without a zero to start from, `increase()` would miss the first alert
            (source, name): 0
            for name, reason in REASONS.items()
            for source in ([NODE_ITSELF] if reason.of_node else states)
        }
        waiting = {(a.source, a.reason): 1 for a in state.alerts if a.state == "raised"}
        utterances = dict.fromkeys(states, 0) | dict(self._utterances)
        behind = {output.name: output.behind for output in self._outputs}
        failing = {output.name: bool(output.trouble) for output in self._outputs}
        free = shutil.disk_usage(journal.data_dir).free

        yield family("source_state", "1 for the state that it is in", "source state", in_state)
        yield family("level_db", "Peak of the last second", "source", by_source("level_db"))
        yield family("lag_seconds", "Analysis behind capture", "source", by_source("lag_s"))
        yield family("lost_samples_total", "Never analysed", "source", by_source("lost_samples"))
        yield family("utterances_total", "Decided", "source", utterances)
        yield family("alerts_total", "Raised", "source reason", no_alerts | dict(self._alerts))
        yield family("alerts_waiting", "Not acknowledged", "source reason", no_alerts | waiting)
        yield family("output_behind_events", "Not yet delivered", "output", behind)
        yield family("output_failing", "1 while it cannot deliver", "output", failing)
        yield family("last_seq", "The latest event", "", {(): journal.last_seq})
        yield family("log_writable", "0 while the disk refuses", "", {(): not journal.fault})
        yield family("disk_free_bytes", "In the data folder", "", {(): free})
