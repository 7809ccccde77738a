"""Giving public classes and functions the module that users import them from."""

import sys
from types import FunctionType


def publish(package: str) -> None:
    """A pickle and `help` then name that package, so the file of a definition is free to move."""
    module = sys.modules[package]
    for value in (value for name, value in vars(module).items() if name in module.__all__):
        # doctest looks for a method's examples only in the module of its class.
        members = vars(value).values() if isinstance(value, type) else ()
        for member in (value, *members):
            if isinstance(member, type | FunctionType) and member.__module__.startswith(package):
                member.__module__ = package
