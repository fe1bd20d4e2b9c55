"""A cached property that is safe across ``fork``."""

import functools
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, TypeVar

Value = TypeVar("Value")


class cached_property(functools.cached_property[Value]):  # noqa: TID251
    """The standard one without its lock, as it is from Python 3.12 on.

    All of a class's instances share that lock. So threads take turns, and a child that is forked
    while one of them holds it waits for ever.
    """

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        super().__init__(compute)
        self.lock = nullcontext()
