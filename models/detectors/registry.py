"""Each reason to call a person, and how to make its detector."""

from collections.abc import Callable

from models.detectors.calling import CallingDetector
from models.detectors.fear import FearDetector
from models.detectors.interface import Detector
from models.detectors.scream import ScreamDetector
from models.model import Model
from models.room.memory import RoomMemory
from models.room.timbre import TimbreMeter

DETECTORS: dict[str, Callable[[Model, RoomMemory], Detector]] = {
    "fear": lambda model, memory: FearDetector(memory.voices),
    "scream": lambda model, memory: ScreamDetector(model.network("scream")),
    "calling": lambda model, memory: CallingDetector(TimbreMeter(model)),
}
