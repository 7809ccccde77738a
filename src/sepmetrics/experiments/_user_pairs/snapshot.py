"""A user's code as it stands now, for workers that would otherwise import it anew."""

import contextlib
import dataclasses
import functools
import hashlib
import io
import sys
import types
from collections.abc import Callable
from importlib.metadata import distributions
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
import numpy as np

_ALWAYS_INSTALLED = {__name__.partition(".")[0], "numpy", "scipy", *sys.stdlib_module_names}
_CACHE = type(functools.cache(abs))


class Snapshot:
    """`version` is a digest of what `load` gives. What it cannot settle makes it differ."""

    def __init__(self, code: Any) -> None:
        try:
            self._pickled = _Sender.dumps(code)
        except Exception as error:
            raise ValueError(
                f"pair, metrics or tests could not be sent to a worker process: {error}"
            ) from error
        try:
            content = _Steady.dumps(code)
        except Exception:
            # As with a set whose member refers back to it.
            content = self._pickled
        self.version = hashlib.sha256(content).hexdigest()

    def load(self) -> Any:
        return cloudpickle.loads(self._pickled)


class _Sender(cloudpickle.Pickler):  # type: ignore[misc]
    """Takes the user's own modules by value, and libraries by name."""

    _registered: contextlib.ExitStack

    @classmethod
    def dumps(cls, value: Any) -> bytes:
        pickler = cls(file := io.BytesIO())
        with contextlib.ExitStack() as pickler._registered:
            pickler.dump(value)
        return file.getvalue()

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, types.ModuleType) and _is_own(value.__name__):
            # As state, and not as arguments, so that modules may import each other.
            members = {name: own for name, own in vars(value).items() if name != "__builtins__"}
            return types.ModuleType, (value.__name__,), members
        # Pickle takes the first of these by name only, and refuses the second.
        if isinstance(value, _CACHE) and _is_own(value.__module__):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, functools.cached_property):
            return type(value), (value.func,), {"attrname": value.attrname}
        if isinstance(value, type | types.FunctionType) and _is_own(name := value.__module__):
            module = sys.modules.get(name)
            if module and name not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                self._registered.callback(cloudpickle.unregister_pickle_by_value, module)
        return super().reducer_override(value)


class _Steady(_Sender):
    """The same pickle, less what differs between two processes. It is never loaded."""

    def persistent_id(self, value: Any) -> Any:
        # Pickle shortens a string that it has seen, so its bytes would depend on interning.
        if type(value) is str:
            return value.encode(errors="surrogatepass")
        if type(value) in (set, frozenset):
            return type(value), sorted(map(self.dumps, value))
        # Every SciPy law holds the global generator. A TypeVar gets a random id.
        if value is np.random.mtrand._rand or isinstance(value, TypeVar):
            return type(value)
        if (torch := sys.modules.get("torch")) and torch.is_storage(value):
            # Its pickle holds its address, and its file does not.
            torch.save(value, file := io.BytesIO())
            return [file.getvalue()]
        return None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, types.CodeType):
            bare = value.replace(co_filename="", co_firstlineno=1, co_linetable=b"")
            return self.dispatch_table[types.CodeType](bare)
        parts = super().reducer_override(value)
        if not isinstance(value, type | types.FunctionType) or not _has_state(parts):
            return parts
        _, arguments, (members, slots), *_ = parts
        members.pop("__firstlineno__", None)
        if dataclasses.is_dataclass(value):
            # It is made from the defaults' reprs, which show addresses and the order of sets.
            members.pop("__doc__", None)
        # This lists whatever happens to have been imported.
        slots.pop("_cloudpickle_submodules", None)
        if isinstance(value, type):
            # One of the strings is a random id.
            arguments = value.__qualname__, *(a for a in arguments if not isinstance(a, str))
        else:
            arguments = (value.__code__,)
        return tuple, arguments, (members, slots)


def _has_state(parts: Any) -> bool:
    return parts is not NotImplemented and len(parts) > 2


def _cached(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    return functools.lru_cache(**options)(function)


def _is_own(module: str | None) -> bool:
    top = (module or "").partition(".")[0]
    if not top or top in _ALWAYS_INSTALLED:
        return False
    # A namespace package has no file.
    members = getattr(sys.modules.get(module or ""), "__dict__", {})
    place = members.get("__file__") or next(iter(members.get("__path__") or ()), None)
    return place is None or not _is_installed(Path(place), top)


@functools.cache
def _is_installed(place: Path, top: str) -> bool:
    """In any prefix, or in a folder that `pip install --target` filled. Editable is not."""
    if {"site-packages", "dist-packages"} & {*place.parts, *place.resolve().parts}:
        return True
    roots = [str(own.parent) for own in (place, *place.parents) if own.name.split(".")[0] == top]
    records = (own.read_text("RECORD") or "" for own in distributions(path=roots))
    return any(line.startswith((f"{top}/", f"{top}.")) for r in records for line in r.splitlines())
