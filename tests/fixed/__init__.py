"""A model that retraining leaves alone. The tests' commands and nodes use it by default."""

from functools import cache
from pathlib import Path

from models.model import load_model

FIXED_MODEL = Path(__file__).with_name("model")


@cache
def fixed_model(**options):
    """Takes the options of `load_model`."""
    return load_model(FIXED_MODEL, **options)
