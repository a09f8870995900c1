"""Quaver's terms as a carer would say them."""

REASONS = {
    "fear": "Sounds frightened",
    "input_lost": "Microphone lost",
    "silent": "No sound for a long time",
    "disk_full": "Disk full",
    "log_damaged": "History damaged",
}
ADVICE = {
    "fear": "Go and see.",
    "input_lost": "The room cannot be heard. Look in, and check the microphone.",
    "silent": "Look in, and check that the microphone is not muted.",
    "disk_full": "Alerts still work, but are not being saved. Tell whoever looks after Quaver.",
    "log_damaged": "Alerts still work. Tell whoever looks after Quaver.",
}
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


def duration(seconds: float) -> str:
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
