"""How often the well-being report flags rightly and wrongly, on simulated half-years.

Run from the project's root: python -m benchmarks.wellbeing_flags
"""

import argparse
import datetime as dt
from statistics import median

from rich.console import Console
from rich.table import Table
from scipy.stats import binomtest

from streamer.wellbeing.change_detection import ISOLATION, LOW_MOOD, find_departures
from streamer.wellbeing.daily_metrics import daily_metrics
from tests.streamer.wellbeing.simulation import FIRST_DAY, Story, simulate

# Each half-year holds the spring clock change. The second item is the flag that ought to go up.
STORIES = {
    "No change": (Story(), None),
    "No change, outages": (Story(outages=True), None),
    "No change, paused 14-18 h daily": (Story(deaf_hours=(14, 15, 16, 17)), None),
    "A week away": (Story(talk=0.02, lasts_days=7), None),
    "Talk doubles": (Story(talk=2), None),
    "Talk falls to a third": (Story(talk=1 / 3), ISOLATION),
    "Talk halves": (Story(talk=0.5), ISOLATION),
    "Talk halves, outages": (Story(talk=0.5, outages=True), ISOLATION),
    "Talk fades to a third over 12 weeks": (Story(talk=1 / 3, ramp_days=84), ISOLATION),
    "Talk falls by a quarter": (Story(talk=0.75), ISOLATION),
    "Low mood": (Story(spread=0.85, rate=0.9, sadness=0.08), LOW_MOOD),
    "Low mood, outages": (Story(spread=0.85, rate=0.9, sadness=0.08, outages=True), LOW_MOOD),
    "Low mood, half as marked": (Story(spread=0.925, rate=0.95, sadness=0.04), LOW_MOOD),
}
FIRST_SEED = 100_000  # the thresholds were chosen on seeds below 1,000


def share(hits: int, rooms: int) -> str:
    interval = binomtest(hits, rooms).proportion_ci(method="wilson")
    return f"{hits / rooms:.0%} ({interval.low:.0%}-{interval.high:.0%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rooms", type=int, default=300)
    parser.add_argument("--seed", type=int, default=FIRST_SEED)
    options = parser.parse_args()
    table = Table("Story", "Flagged rightly", "Median days", "Flagged wrongly")
    table.caption = f"{options.rooms} rooms a story, 26 weeks each; 95% intervals"
    for number, (name, (story, expected)) in enumerate(STORIES.items()):
        onset = FIRST_DAY + dt.timedelta(story.onset)
        delays, wrong = [], 0
        for room in range(options.rooms):
            figures = daily_metrics(simulate(story, seed=[options.seed + room, number]))
            spells = [
                spell
                for concern in (ISOLATION, LOW_MOOD)
                for spell in find_departures(figures, concern).spells
            ]
            right = [
                spell
                for spell in spells
                if expected and spell.concern == expected.name and spell.flagged >= onset
            ]
            delays += [(spell.flagged - onset).days + 1 for spell in right[:1]]
            wrong += len(right) < len(spells)
        table.add_row(
            name,
            share(len(delays), options.rooms) if expected else "",
            f"{median(delays):.0f}" if delays else "",
            share(wrong, options.rooms),
        )
    Console(width=100).print(table)


if __name__ == "__main__":
    main()
