"""Quaver's terms as a carer would say them."""

from streamer.events import Alert
from streamer.messages.reasons import REASONS

OUTCOMES = {"needed-help": "Needed help", "false-alarm": "False alarm", "television": "Television"}
SENSITIVITIES = {"low": "Low", "normal": "Normal", "high": "High"}
CHANGES = {"teach": "Taught its television", "forget": "Made to forget its television"}
EMOTIONS = {
    "anger": "Angry",
    "fear": "Frightened",
    "joy": "Cheerful",
    "neutral": "Neutral",
    "sadness": "Sad",
}
LEVELS = {"none": "Neither", "low": "One of the two", "high": "Both"}
FLAGS = {
    "narrowband": "telephone-quality sound",
    "clipped": "too loud for the microphone",
    "noisy": "noisy room",
}
VARIABLES = {
    "aro": "worked up",
    "ins": "unsure",
    "pos": "bright",
    "neg": "harsh",
    "dep": "subdued",
}
# voice24 feature: its name, and what less and more of it are called.
FEATURES = {
    "pm": ("Pitch", "lower", "higher"),
    "pv": ("Pitch movement", "flatter", "wider"),
    "fin": ("End of the phrase", "falling", "rising"),
    "sprate": ("Speaking rate", "slower", "faster"),
    "sdm": ("Pauses", "shorter", "longer"),
    "hilow": ("Tone", "duller", "sharper"),
    "jittastd": ("Steadiness", "steadier", "shakier"),
    "enstd": ("Emphasis", "less", "more"),
    "cppm": ("Clarity", "breathier", "clearer"),
}


def what(alert: Alert) -> str:
    """A reason that only a newer node knows comes with its own words."""
    return REASONS[alert.reason].label if alert.reason in REASONS else alert.summary


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "\N{EN DASH}"
    minutes = int(seconds // 60)
    if minutes < 1:
        return f"{max(int(seconds), 0)} s"
    if minutes < 60:
        return f"{minutes} min"
    if minutes < 48 * 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes // (24 * 60)} days"


def ago(seconds: float) -> str:
    return "just now" if seconds < 5 else f"{duration(seconds)} ago"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
