"""Giving public classes and functions the module that users import them from."""

import sys
from types import FunctionType
from typing import get_type_hints


def publish(package: str) -> None:
    """A pickle and `help` then name that package, so the file of a definition is free to move."""
    module = sys.modules[package]
    for value in (value for name, value in vars(module).items() if name in module.__all__):
        if isinstance(value, type) and value.__module__ != package:
            # The names in its annotations would be looked up in the package.
            value.__annotations__ = get_type_hints(value)
        # doctest looks for a method's examples only in the module of its class.
        members = vars(value).values() if isinstance(value, type) else ()
        for member in (value, *members):
            if isinstance(member, type | FunctionType) and member.__module__.startswith(package):
                member.__module__ = package
