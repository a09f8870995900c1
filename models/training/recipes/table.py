"""Each shipped bundle's recipe."""

from msgspec import Struct

from dsp.features import NAMES


class Recipe(Struct, frozen=True, kw_only=True):
    sets: tuple[str, ...]
    networks: tuple[str, ...] = ()  # those that it trains; any other is `default`'s
    copies: dict[str, int] = {}  # augmented copies of each clip, by corpus; none in the papers' way
    gate_scenes: int = 20_000
    gate_steps: int = 5000
    teacher: str = "whisper-small"  # of the student
    # The other voices in which the student hears each clip, by corpus.
    spoken_voices: dict[str, int] = {}
    wordless_voices: dict[str, int] = {}
    student_steps: int = 7000


RECIPES = {
    "default": Recipe(
        sets=(*NAMES, "student"),
        networks=("gate", "student", "succession", "vocal", "scream", "voices"),
        copies={"cremad": 3, "emodb": 7, "everyday": 5, "words": 2, "cries": 5},
        spoken_voices={"cremad": 2, "emodb": 5, "everyday": 8, "words": 1, "cries": 4},
        wordless_voices={"cries": 9, "rivals": 3, "household": 0},
    ),
    "accurate": Recipe(
        sets=(*NAMES, "whisper"),
        copies={"cremad": 2, "emodb": 4, "everyday": 2, "words": 1, "cries": 2},
    ),
    "paper": Recipe(sets=("pitch72", "voice24")),
}
