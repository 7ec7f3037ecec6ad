"""The forms of a word, by SQLite's own Porter stemmer, with no second index."""

from collections.abc import Iterable

from . import index
from .state import Store, require_index

_SHORT_ROOT = 2
_FEW_VERSIONS = 30_000


def apply(store: Store) -> bool:
    """A trigram index holds no words to stem."""
    return "trigram" not in index.tokenizer(store).lower()


def stems(store: Store, words: Iterable[str]) -> dict[str, str]:
    """Leaves out whatever the index would not take for one word."""
    listed = list(words)
    is_stemmed = require_index(store).dialect.stemmed
    found = index.terms(store, listed, stemmed=not is_stemmed)
    return {word: terms[0] for word, terms in zip(listed, found, strict=True) if len(terms) == 1}


def root(stem: str) -> str:
    """What every form starts with. Only a last letter can differ: policy, hoping, possibility."""
    return stem[:-1] if len(stem) > 1 and stem.endswith(("i", "e", "bl")) else stem


def indexed(store: Store, stem: str) -> list[str]:
    """The index's terms that have this stem."""
    start, instances = root(stem), index.vocabulary(store, "instance")
    # An ending is made of the letters from a to z.
    bounds = {"start": start, "least": start + "a", "most": start + "{"}
    if len(start) <= _SHORT_ROOT or store.size <= _FEW_VERSIONS:
        longer = (
            f"select term from {index.vocabulary(store, 'row')} where term between :least and :most"
        )
    else:
        # Few terms are this near, so seeking each is quicker than reading their long postings.
        longer = f"""
            with recursive near (term) as (
                select (select term from {instances} where term between :least and :most)
                union all
                select (
                    select term from {instances} where term between near.term || char(1) and :most
                ) from near where term is not null
            )
            select term from near where term is not null
        """
    near = store.column(
        f"""
        select * from (select term from {instances} where term = :start limit 1)
        union all select * from ({longer})
        """,
        **bounds,
    )
    return [term for term, its_stem in stems(store, near).items() if its_stem == stem]
