"""What a stage of a run is expected to take, for the time left."""

from typing import NamedTuple


class Work(NamedTuple):
    fits: int
    cost: float  # In fits of the model, without any search, on a fold of the whole table.
