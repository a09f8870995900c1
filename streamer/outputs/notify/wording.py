"""What a phone shows."""

from collections.abc import Sequence
from datetime import datetime
from urllib.parse import quote, urlencode

from streamer.outputs.notify.case import Case
from streamer.outputs.notify.service import Notification
from streamer.settings import Settings
from streamer.settings.hours import zone_of


class Wording:
    def __init__(self, settings: Settings) -> None:
        self._zone = zone_of(settings.timezone)
        web = settings.web
        self.dashboard = web.public_origin or (f"http://127.0.0.1:{web.port}" if web.port else None)

    def compose(self, cases: Sequence[Case]) -> Notification:
        """One message on alerts that share their reason and state."""
        alert = cases[0].alert
        heading = f"{alert.policy.label}: {cases[0].place}"
        heading += f" and {len(cases) - 1} more" if cases[1:] else ""
        lines = [self._line(case) for case in cases]
        if alert.state == "raised":
            lines.append(alert.policy.advice)
        if self.dashboard:
            room = urlencode({"node": alert.node, "source": alert.source}, quote_via=quote)
            page = f"room?{room}" if alert.source and not cases[1:] else ""
            lines.append(f"{self.dashboard}/{page}")
        body = "\n".join(lines)
        if alert.state == "raised":
            return Notification(heading, body, "failure" if alert.is_call else "warning")
        ending = "Answered" if alert.state == "acknowledged" else "Over"
        return Notification(f"{ending}. {heading}", body, "success")

    def _line(self, case: Case) -> str:
        alert = case.alert
        start = f"{self._clock(alert.raised_at)}, {alert.node}: {alert.summary}"
        if alert.state == "acknowledged":
            found = f", and found: {alert.outcome.replace('-', ' ')}" if alert.outcome else ""
            at = self._clock(alert.answered_at or alert.time)
            return f"{alert.by} answered at {at}{found}. The alert was at {start}"
        if alert.state != "raised":
            return f"It cleared at {self._clock(alert.time)}. The alert was at {start}"
        facts = [start, alert.detail or ""]
        if alert.is_call and case.has_more and case.told:
            facts.append("It was heard again.")
        if alert.by:
            facts.append(f"{alert.by} knew of it, and it still lasts.")
        elif case.waited_s >= 60:
            facts.append(f"Unanswered for {case.waited_s // 60:.0f} min.")
        return " ".join(filter(None, facts))

    def _clock(self, moment: datetime) -> str:
        local, today = moment.astimezone(self._zone), datetime.now(self._zone).date()
        return f"{local:%H:%M}" if local.date() == today else f"{local:%H:%M} on {local:%d %b}"
