"""The weights and the configuration of a Keras model, without Keras.

with keras.Weights("model.keras") as weights:
    kernel = weights["dense/0"]
"""

import json
import os
from collections.abc import Iterator, Mapping
from typing import Any

from . import _native
from ._holder import Holder, Path
from ._special import Array


class Weights(Holder, Mapping[str, Array]):
    """Arrays by "layer/weight", in the model's order. Each is read when it is asked for.

    It takes legacy .h5, .keras, .weights.h5 and sharded .weights.json. With `state` it also has
    the variables of optimizers and metrics. bfloat16 comes as float32.

    `variables` gives each key's name within its layer, such as "kernel", or None if that is
    unknown. `is_ordered` says whether the file records all of the order of `model.weights`.
    `guessed` lists the keys that may stand in another place there.
    """

    def __init__(self, name: Path, *, state: bool = False) -> None:
        held, version, self._config, count, is_ordered, listed = _native.keras_open(
            os.fsencode(name)
        )
        super().__init__(held, name)
        self.version: str | None = version
        self.is_ordered: bool = is_ordered
        listed = listed if state else listed[:count]
        self.variables = {key: variable for key, variable, _ in listed}
        self.guessed = [key for key, _, is_guess in listed if is_guess]
        self._indices = {key: i for i, key in enumerate(self.variables)}

    @property
    def config(self) -> Any:
        """The model's configuration, parsed from its JSON; None in a file of weights alone."""
        return self._config and json.loads(self._config)

    def __getitem__(self, key: str) -> Array:
        return self._call(_native.keras_read, self._indices[key])

    def __contains__(self, key: object) -> bool:
        return key in self._indices

    def __iter__(self) -> Iterator[str]:
        return iter(self._indices)

    def __len__(self) -> int:
        return len(self._indices)

    def __repr__(self) -> str:
        return f"<Keras weights {list(self)}>"
