"""Public corpora as their authors lay them out, with the labels in the file names."""

import re
from collections.abc import Iterable
from pathlib import Path

from models.spreadsheets.tables import read_table
from models.training.clips import Clip

AUDIO = {".wav", ".flac", ".opus", ".ogg", ".mp3", ".m4a"}

EMODB_SPEAKERS = {
    "03": ("m", 31), "08": ("f", 34), "09": ("f", 21), "10": ("m", 32), "11": ("m", 26),
    "12": ("m", 30), "13": ("f", 32), "14": ("f", 35), "15": ("m", 25), "16": ("f", 31),
}  # fmt: skip
EMODB = {
    "w": "anger", "l": "boredom", "e": "disgust", "a": "fear", "f": "joy", "t": "sadness",
    "n": "neutral",
}  # fmt: skip
CREMAD = {
    "ang": "anger", "dis": "disgust", "fea": "fear", "hap": "joy", "neu": "neutral",
    "sad": "sadness",
}  # fmt: skip
RAVDESS = ("neutral", "calm", "joy", "sadness", "anger", "fear", "disgust", "surprise")
EMOVO = {
    "rab": "anger", "dis": "disgust", "pau": "fear", "gio": "joy", "neu": "neutral",
    "tri": "sadness", "sor": "surprise",
}  # fmt: skip
SAVEE = {
    "a": "anger", "d": "disgust", "f": "fear", "h": "joy", "n": "neutral", "sa": "sadness",
    "su": "surprise",
}  # fmt: skip

People = dict[str, tuple[str, float]]  # sex and age, by speaker


def read_layouts(folder: Path) -> list[Clip]:
    """Every clip under `folder` that is named in a known corpus's way; copies count once."""
    paths = sorted(folder.rglob("*"), key=lambda path: (path.suffix != ".wav", path))
    people = _cremad_people([path for path in paths if path.name == "VideoDemographics.csv"])
    clips: dict[tuple[str, str], Clip] = {}
    for path in paths:
        if path.suffix.lower() in AUDIO and (clip := _recognise(path, people)):
            clips.setdefault((clip.person, path.stem), clip)
    return list(clips.values())


def _cremad_people(files: list[Path]) -> People:
    tables = [read_table(file, ["actorid", "sex", "age"]) for file in files]
    return {
        row.text("actorid"): (row.text("sex")[0].lower(), table.number(row, "age"))
        for table in tables
        for row in table.rows
    }


def _recognise(path: Path, people: People) -> Clip | None:
    def clip(corpus: str, who: str, label: str, sex: str | None, age: float | None = None) -> Clip:
        return Clip(path, corpus, who, label, sex, age, place=str(path))

    name = path.stem.lower()
    if found := re.fullmatch(rf"({_any(EMODB_SPEAKERS)})[ab]\d\d({_any(EMODB)})[a-z]", name):
        return clip("emodb", found[1], EMODB[found[2]], *EMODB_SPEAKERS[found[1]])
    if found := re.fullmatch(rf"(\d{{4}})_[a-z]{{3}}_({_any(CREMAD)})_[a-z]+", name):
        return clip("cremad", found[1], CREMAD[found[2]], *people.get(found[1], (None, None)))
    if found := re.fullmatch(r"03-01-0([1-8])(?:-\d\d){3}-(\d\d)", name):  # speech, not song
        return clip("ravdess", found[2], RAVDESS[int(found[1]) - 1], "fm"[int(found[2]) % 2])
    if found := re.fullmatch(rf"({_any(EMOVO)})-([fm]\d)-[a-z]\d", name):
        return clip("emovo", found[2], EMOVO[found[1]], found[2][0])
    savee = rf"(?:^|/)(dc|je|jk|kl)[/_]({_any(SAVEE)})\d\d$"
    if found := re.search(savee, f"{path.absolute().parent.name.lower()}/{name}"):
        return clip("savee", found[1], SAVEE[found[2]], "m")
    return None


def _any(codes: Iterable[str]) -> str:
    return "|".join(codes)
