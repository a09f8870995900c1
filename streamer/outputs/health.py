"""Keeps an `output_failing` alert open for each way of reaching a person that fails."""

from collections.abc import Sequence

from streamer.events import NODE_ITSELF
from streamer.monitor.loop import Monitor
from streamer.outputs.output import Output

_REASON = "output_failing"


class Health(Output):
    def __init__(self, outputs: Sequence[Output], monitor: Monitor) -> None:
        super().__init__("health")
        self._outputs, self._monitor = {output.name: output for output in outputs}, monitor

    def work(self) -> None:
        alerted = {alert.part for alert in self._monitor.state.alerts if alert.reason == _REASON}
        for name, output in self._outputs.items():
            if name not in alerted and (trouble := output.trouble):
                self._monitor.track_fault(NODE_ITSELF, _REASON, True, trouble, part=name)
        for part in alerted:
            # An alert from before a restart stands until its output has worked, or is removed.
            known = self._outputs.get(part or "")
            if not known or (known.is_working and not known.trouble):
                self._monitor.track_fault(NODE_ITSELF, _REASON, False, part=part)
