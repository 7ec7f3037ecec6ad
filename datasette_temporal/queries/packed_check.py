"""Compare what a large native store keeps packed for search with what it was made from."""

from ..core.arrays import Array, np
from ..db import columns
from ..store import blocks, index
from ..store.state import Store
from ..text.query_tree import Phrase
from . import postings


def out_of_step(store: Store, where: str) -> list[str]:
    """It covers every scope at once, so only someone who sees them all is told."""
    if not (store.sees_everything and store.has_index):
        return []
    found = []
    for shape, table in ((blocks.WINDOWS, "windows"), (blocks.REACH, "index_reach")):
        packed = "select block, numbers from packed_blocks where kind = :kind"
        for block, numbers in store.conn.execute(packed, {"kind": shape.kind}):
            if _differ([numbers], shape.read(store.conn, table, *blocks.bounds(block))):
                found.append(f"block {block} of {shape.kind}")
    for term in store.column("select distinct term from packed_counts"):
        instances = f"{index.vocabulary(store, 'instance')} where term = :term"
        parts = store.column(
            "select numbers from packed_counts where term = :term order by first_row", term=term
        )
        if _differ(parts, list(index.count_instances(store.conn, instances, term=term))):
            found.append(f"counts of {term}")
    for stem in store.in_time(store.column("select distinct stem from packed_stems")):
        held = postings.from_packed(store, stem)
        wanted = postings.from_index(store, Phrase("", stems=(stem,)))
        if not (held and all(map(np.array_equal, held.sparse, wanted.sparse))):
            found.append(f"counts of the stem {stem}")
    for numbers in store.column("select numbers from packed_order"):
        in_order = blocks.in_key_order(store.conn)
        if _differ([numbers], [in_order[np.isin(in_order, columns.unpack(numbers)[0])]]):
            found.append("the order of keys")
    return found


def _differ(parts: list[bytes], wanted: list[Array]) -> bool:
    held = [np.concatenate(column) for column in zip(*map(columns.unpack, parts), strict=False)]
    return len(held) != len(wanted) or not all(map(np.array_equal, held, wanted))
