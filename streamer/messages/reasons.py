"""Every reason for an alert, with its words and its policy. A new reason is one more row."""

from typing import Literal, NamedTuple

Category = Literal["call", "fault"]

_HOUR_S = 3600


class Reason(NamedTuple):
    category: Category  # a call: someone may need help. A fault: a room unheard, or nobody told
    label: str  # a few words, for a heading
    summary: str  # one sentence; `place` is the room, or the node
    advice: str  # what staff should do
    of_node: bool = False  # it concerns the node, and no one source
    # Acknowledging ends an alert for something that happened. One for a state lasts until that
    # clears, and reminds this often once it has been acknowledged.
    reminder_s: float | None = None
    links_utterance: bool = False  # it rests on the source's latest utterance


REASONS: dict[str, Reason] = {
    "fear": Reason(
        "call",
        "Sounds frightened",
        "Someone in {place} sounds frightened.",
        "Go and see.",
        links_utterance=True,
    ),
    "scream": Reason("call", "Scream", "A scream was heard in {place}.", "Go and see."),
    "calling": Reason(
        "call", "Calling out", "Someone in {place} keeps calling out.", "Go and see."
    ),
    "input_lost": Reason(
        "fault",
        "Microphone lost",
        "No sound is arriving from {place}.",
        "The room cannot be heard. Look in, and check the microphone.",
        reminder_s=4 * _HOUR_S,
    ),
    "silent": Reason(
        "fault",
        "Microphone is dead",
        "The microphone in {place} picks up nothing.",
        "Look in, and check that the microphone is not muted.",
        reminder_s=4 * _HOUR_S,
    ),
    "sound_lost": Reason(
        "fault",
        "Sound was missed",
        "Sound from {place} was lost or late, so a call may have been missed.",
        "Look in on the room.",
        reminder_s=4 * _HOUR_S,
    ),
    "analysis_failed": Reason(
        "fault",
        "Analysis has failed",
        "Sound from {place} cannot be analysed, so calls go unheard.",
        "Look in on the room, and tell whoever looks after Quaver.",
        reminder_s=4 * _HOUR_S,
    ),
    "long_pause": Reason(
        "fault",
        "Paused for a long time",
        "Listening in {place} has been paused for a long time.",
        "Resume it, or acknowledge if the pause is still wanted.",
        reminder_s=12 * _HOUR_S,
    ),
    "output_failing": Reason(
        "fault",
        "Alerts are not getting through",
        "Alerts from {place} are not reaching everyone.",
        "Watch the dashboard until it is mended.",
        of_node=True,
        reminder_s=4 * _HOUR_S,
    ),
    "disk_full": Reason(
        "fault",
        "Disk full",
        "The log of {place} cannot be written.",
        "Alerts still work, but are not being saved. Tell whoever looks after Quaver.",
        of_node=True,
        reminder_s=4 * _HOUR_S,
    ),
    "log_damaged": Reason(
        "fault",
        "History damaged",
        "The log of {place} is damaged, and some past events may be lost.",
        "Alerts still work. Tell whoever looks after Quaver.",
        of_node=True,
    ),
    "node_clash": Reason(
        "fault",
        "Two nodes share a name",
        "Another node is running as {place}.",
        "Tell whoever looks after Quaver: each node needs its own name and data folder.",
        of_node=True,
        reminder_s=4 * _HOUR_S,
    ),
    "node_lost": Reason(
        "fault",
        "Node is not answering",
        "The node {place} is not answering, so its rooms are unwatched.",
        "Check its power and network, and look in on its rooms.",
        of_node=True,
        reminder_s=4 * _HOUR_S,
    ),
}

CALLS = tuple(name for name, reason in REASONS.items() if reason.category == "call")


def reason_of(name: str, category: str = "") -> Reason:
    """A reason's row. One that only a newer node knows gets a row that fits its category."""
    if name in REASONS:
        return REASONS[name]
    label = name.replace("_", " ").capitalize()
    if category == "call":
        return Reason("call", label, "Someone in {place} may need help.", "Go and see.")
    return Reason("fault", label, "{place} has a fault.", "Look into it.", reminder_s=4 * _HOUR_S)
