"""What the tables of the settings file are made of."""

from typing import Annotated

from msgspec import Meta, Struct

Port = Annotated[int, Meta(ge=1, le=65535)]
Words = Annotated[str, Meta(pattern=r"\S")]
BaseRate = Annotated[float, Meta(gt=0, lt=1)]
Topic = Annotated[str, Meta(pattern=r"^[\w-]+(/[\w-]+)*\Z", max_length=200)]


class Table(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass
