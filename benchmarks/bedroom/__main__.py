"""What `quaver listen` catches in simulated bedrooms, and how often it calls for nothing.

python -m benchmarks.bedroom DATA

Intervals are 95%: Poisson for alerts an hour, and otherwise from resampling whole scenes. Scenes
reuse recordings in other rooms, so the intervals are too narrow for new voices.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks.bedroom.cast import Cast
from benchmarks.bedroom.intervals import hourly, resampled
from benchmarks.bedroom.listening import Listening, Outcome
from benchmarks.bedroom.scenes import LEARNING_S
from models.training.metrics import Estimate

TYPICAL_DAY = {"television": 6, "talk": 2, "household": 1}  # hours
SCREAM_IN_TIME_S = 2.5

Outcomes = Callable[[str], list[Outcome]]


def show(title: str, figure: str, target: str = "") -> None:
    print(f"{title:<58} {figure:<44} {target}", flush=True)


def delays(outcomes: Sequence[Outcome], spans: slice = slice(None)) -> list[np.ndarray]:
    return [np.array([one.delay_s(span) for span in one.spans[spans]]) for one in outcomes]


def caught(by_scene: Sequence[np.ndarray], within_s: float = 1e9) -> Estimate:
    return resampled([each <= within_s for each in by_scene])


def median_delay(by_scene: Sequence[np.ndarray]) -> str:
    return f"{resampled([each[np.isfinite(each)] for each in by_scene], np.median):.1f} s"


def false_alerts(title: str, outcomes: list[Outcome], target: str, from_s: float = 0) -> Estimate:
    reasons = Counter(alert["reason"] for one in outcomes for alert in one.alerts(from_s))
    hours = sum(one.seconds - from_s for one in outcomes) / 3600
    rate = hourly(reasons.total(), hours)
    show(title, f"{rate:.1f} in {hours:.1f} h {dict(reasons) or ''}", target)
    return rate


def marked(outcomes: list[Outcome], from_s: float = 0) -> Estimate:
    return resampled(
        [
            np.array(
                [u["origin"] == "loudspeaker" for u in one.utterances if u["start_s"] > from_s]
            )
            for one in outcomes
        ]
    )


def report_television(of: Outcomes) -> Estimate:
    title = "Alerts an hour of television, after ten minutes"
    rate = false_alerts(title, of("television"), "1", LEARNING_S)
    show(
        "  its utterances marked loudspeaker", f"{marked(of('television'), LEARNING_S):.0%}", "90%"
    )
    show("One person's half hour, marked loudspeaker", f"{marked(of('monologue')):.1%}", "never")
    return rate


def report_fear(of: Outcomes) -> Estimate:
    familiar, first = delays(of("familiar_fear")), delays(of("first_fear"))
    show("Frightened episodes caught, after earlier talk", f"{caught(familiar):.0%}", "70%")
    show("  after three minutes of company", f"{caught(delays(of('fear_after_company'))):.0%}")
    show("  with no earlier talk, in clean sound", f"{caught(first):.0%}", "55%")
    episodes, alone = (delays(of("fear_over_television"), slice(n, None, 2)) for n in (0, 1))
    gains = [np.isfinite(a) * 1.0 - np.isfinite(b) for a, b in zip(episodes, alone, strict=True)]
    show("  6 dB above television, less what it alerts alone", f"{resampled(gains):.0%}", "45%")
    show("  from the first word to the alert, median", median_delay(familiar), "4 s")
    show(
        "Joyful episodes that call, after earlier talk", f"{caught(delays(of('familiar_joy'))):.0%}"
    )
    return caught(familiar)


def report_cries(of: Outcomes) -> None:
    for kind, title, target in (
        ("screams", "Screams 16 dB above talk, caught within 2.5 s", "60%"),
        ("screams_over_television", "  16 dB above television", ""),
    ):
        show(title, f"{caught(delays(of(kind)), SCREAM_IN_TIME_S):.0%}", target)
    show("One word called five times", f"{caught(delays(of('calling'))):.0%}", "80%")
    show("Ten moans or sobs that raise any call", f"{caught(delays(of('moaning'))):.0%}")
    false_alerts("Alerts an hour of short answers, snores or coughs", of("not_calling"), "0")


def report_false_alerts(of: Outcomes) -> dict[str, Estimate]:
    rates = {
        "talk": false_alerts("Alerts an hour of talk by many voices", of("talk"), "0.5"),
        "household": false_alerts("Alerts an hour of household sound", of("household"), "0.5"),
    }
    false_alerts(
        "Alerts an hour of one witness in court, at times upset", of("monologue")[1::2], ""
    )
    firsts = resampled([np.array([bool(one.calls)]) for one in of("first_talk")])
    show("First talk in a new room that raises an alert", f"{firsts:.1%}")
    spoken = [
        np.array(
            [
                any(u["start_s"] < end_s and start_s < u["end_s"] for u in one.utterances)
                for start_s, end_s in one.spans
            ]
        )
        for one in of("household")
    ]
    show("Noise clips that yield an utterance", f"{resampled(spoken):.1%}", "3%")
    return rates


def main(
    data: Path,
    model: str = "default",
    sensitivity: str = "normal",
    last_look: Annotated[bool, typer.Option(help="Voices that steered no choice.")] = False,
    share: Annotated[float, typer.Option(help="Of the usual number of scenes.")] = 1.0,
    seed: int = 2,
) -> None:
    listening = Listening(Cast(data, last_look=last_look), model, sensitivity, seed, share)
    of = cache(listening.outcomes)
    show(f"{model}, {sensitivity} sensitivity", "Measured", "Target")
    television, episodes = report_television(of), report_fear(of)
    report_cries(of)
    rates = report_false_alerts(of) | {"television": television}
    daily = sum(hours * rates[kind].value for kind, hours in TYPICAL_DAY.items())
    print(f"{episodes.value:.0%} of episodes caught, at {daily:.1f} false alerts in a typical day")


if __name__ == "__main__":
    typer.run(main)
