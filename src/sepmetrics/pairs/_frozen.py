"""Pairs cache tables built from their parameters, so the parameters must not change."""


class Frozen:
    def __setattr__(self, name: str, value: object) -> None:
        if hasattr(self, name):
            raise AttributeError(f"{name} is read-only: make a new {type(self).__name__}")
        super().__setattr__(name, value)
