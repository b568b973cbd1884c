"""Says why h5py's low-level API cannot be found."""

import re
import sys

_NAMES = re.compile(r"h5[a-z]{0,2}|_hl|filters|get_config|(un)?register(ed)?_drivers?")


def is_low_level(name: str) -> bool:
    return _NAMES.fullmatch(name) is not None


def refusal(name: str) -> str:
    return f"{name} belongs to h5py's low-level API, which tenlode does not have"


class Finder:
    """The last on sys.meta_path, so it hears only of imports that would fail anyway."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        package, _, module = name.partition(".")
        if sys.modules.get(package) is sys.modules[__package__ or ""] and is_low_level(module):
            raise ImportError(refusal(name), name=name)
