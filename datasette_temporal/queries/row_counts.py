"""Which rows of the index hold one part of a query, in any of its spellings, and how often."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TypeVar

from ..core.arrays import np
from ..layouts import FullText
from ..store import index, word_forms
from ..store.postings import Counts
from ..store.state import Store, require_index
from ..text.query_tree import Near, Phrase

Part = TypeVar("Part")


def normalized(store: Store, phrases: Sequence[Phrase]) -> list[Phrase]:
    """Forms of one word become one phrase, so that what is found for one serves them all."""
    if require_index(store).dialect.stemmed or not word_forms.apply(store):
        return list(phrases)  # an index that stems finds the forms by itself
    stems = index.terms(store, [phrase.text for phrase in phrases], stemmed=True)
    return [
        Phrase("", columns=phrase.columns, stems=tuple(its)) if phrase.in_any_form else phrase
        for phrase, its in zip(phrases, stems, strict=True)
    ]


def counts(store: Store, leaf: Phrase | Near) -> Iterator[Counts]:
    """In parts, once `normalized`. A row may come in several."""
    fts = require_index(store)
    if isinstance(leaf, Near):
        choices = [_spellings(store, phrase) for phrase in normalized(store, leaf.phrases)]
        for near in _occurring(store, choices, lambda phrases: Near(phrases, leaf.distance)):
            rows = index.matching(store, near.match)
            yield rows, np.ones_like(rows)
    elif len(leaf.stems) == 1:
        forms = word_forms.indexed(store, leaf.stems[0])
        yield from index.term_counts(store, fts, forms, leaf.columns)
    elif leaf.is_in_pairs and fts.pairs:
        characters = leaf.text.split()
        pairs = " ".join(map("".join, pairwise(characters))) or characters[0]
        yield from _exactly(store, fts.pairs, Phrase(pairs, columns=leaf.columns))
    else:
        for spelling in _spellings(store, leaf):
            yield from _exactly(store, fts, spelling)


def _exactly(store: Store, fts: FullText, phrase: Phrase) -> Iterable[Counts]:
    (terms,) = index.terms(store, [phrase.text])
    if len(terms) != 1:
        return [index.phrase_counts(store, fts, phrase.match)]
    if phrase.is_prefix:
        return index.prefix_counts(store, fts, terms[0], phrase.columns)
    return index.term_counts(store, fts, terms, phrase.columns)


def _spellings(store: Store, phrase: Phrase) -> list[Phrase]:
    if not phrase.stems:
        return [phrase]
    choices = [word_forms.indexed(store, stem) for stem in phrase.stems]
    return _occurring(store, choices, lambda terms: Phrase(" ".join(terms), False, phrase.columns))


Built = TypeVar("Built", Phrase, Near)


def _occurring(
    store: Store, choices: Sequence[Sequence[Part]], build: Callable[[tuple[Part, ...]], Built]
) -> list[Built]:
    """Each way of taking one from each of `choices`, less those whose start occurs nowhere."""
    starts: list[tuple[Part, ...]] = [()]
    for options in choices:
        if len(starts) > 1:
            starts = [each for each in starts if index.occurs(store, build(each).match)]
        starts = [each + (option,) for each in starts for option in options]
        store.check_time()
    return [build(start) for start in starts if start]
