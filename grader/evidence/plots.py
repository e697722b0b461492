"""What a figure draws, as the worker records it, whichever library made it."""

from msgspec import Struct


class Plot(Struct, frozen=True, tag=True, array_like=True):
    title: str
