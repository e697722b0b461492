"""A fitted model as the worker records it, whichever library made it."""

from msgspec import Struct


class Model(Struct, frozen=True, tag=True, array_like=True):
    fitted: bool
