"""Fetch the postings of a store's common words before anyone asks for them.

Where they are not packed, reading one from the index takes longer than all the rest of a search.
"""

from collections import Counter

from ..store import arrays
from ..store.state import Store
from ..text import words
from ..text.query_tree import Phrase
from ..text.stop_words import is_stop_word
from . import postings, versions

_SAMPLED_VERSIONS, _SAMPLED_CHARACTERS = 400, 2000
# A word in fewer versions than this is quick enough to fetch when it is asked for.
_FEWEST_HOLDERS = 4000
_MOST_BYTES = 64_000_000


def fetch_next(store: Store) -> bool:
    """The commonest that is not at hand. False once there is nothing more to fetch."""
    if not store.has_index or store.size < _FEWEST_HOLDERS:
        return False
    left = store.cache.kept("common words", lambda: _rarest_first(store))
    if not left or store.cache.kept_bytes > _MOST_BYTES:
        return False
    postings.keep(store, Phrase(left.pop(), in_any_form=True))
    return True


def _rarest_first(store: Store) -> list[str]:
    numbers = arrays.versions(arrays.ready(store)).numbers
    if store.value("select 1 from packed_stems"):
        return []
    sample = numbers[:: len(numbers) // _SAMPLED_VERSIONS + 1].tolist()
    texts = (versions.text(store, number)[1][:_SAMPLED_CHARACTERS] for number in sample)
    holders = Counter(word for text in texts for word in set(words.tokens(text.lower())))
    least = max(_FEWEST_HOLDERS * len(sample) / len(numbers), 2)
    common = (word for word, count in reversed(holders.most_common()) if count >= least)
    return [word for word in common if not is_stop_word(word)]
