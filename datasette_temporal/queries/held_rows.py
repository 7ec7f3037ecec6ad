"""Which rows of a store's own table an instant shows."""

import json
from functools import cached_property

from ..core.windows import holds
from ..store.state import Store
from .visibility import Lens


def shown_at(as_of: int) -> str:
    """A condition on windows `w`."""
    return f"{holds('w', str(as_of))} and {Lens(as_of).unhidden(str(as_of))}"


class HeldRows:
    """By `Layout.row_identity`. They stay as they were when the store is written to."""

    def __init__(self, store: Store, as_of: int) -> None:
        assert store.layout.row_identity
        self.as_of = as_of
        self.as_json: str = store.value(f"""
            select json_group_array({store.layout.row_identity[1]})
            from windows w not indexed where {shown_at(as_of)}
        """)

    @cached_property
    def as_set(self) -> frozenset[object]:
        return frozenset(json.loads(self.as_json))
