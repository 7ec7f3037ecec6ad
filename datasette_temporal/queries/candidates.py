"""Which versions may hold a phrase. Only their text can say that they do."""

from ..core.arrays import Array, np
from ..db import columns
from ..store import arrays, index
from ..store.state import Store
from ..text import clues, words
from ..text.query_tree import quoted


def propose(store: Store, text: str, thorough: bool) -> Array:
    """A mask of them, where the index has no rows for passages.

    Another store's index joins or stems words and skips frontmatter, so there the text is scanned
    too. If not `thorough`, an index is asked only for the words side by side.
    """
    known, fts = arrays.versions(store), store.layout.fts
    mask = np.zeros(len(known), bool)
    if fts and store.has_index:
        is_ours = fts.dialect.extra_forms
        match = in_our_index(text, thorough) if is_ours else _as_written(text, thorough)
        mask[known.places(index.matching(store, match))] = True
        if is_ours or not thorough:
            return mask
    (numbers,) = columns.select(
        store.conn,
        ["version"],
        "documents where body like :pattern or header like :pattern",
        pattern=f"%{clues.surest_stretch(words.tokens(text))}%",
    )
    mask[known.places(numbers)] = True
    return mask


def in_our_index(text: str, thorough: bool) -> str:
    """A word beside an unspaced run is indexed alone only among the extra forms."""
    spaced = map(quoted, [words.RUN_BREAK, *dict.fromkeys(words.tokens(text))])
    return f"{{header body}} : ({_as_written(text, thorough)}) OR ({' AND '.join(spaced)})"


def _as_written(text: str, thorough: bool) -> str:
    tokens = words.tokens(text)
    if thorough:
        return clues.index_query(clues.choose(tokens))
    return f"{quoted(' '.join(tokens))} OR {quoted(text)}"
