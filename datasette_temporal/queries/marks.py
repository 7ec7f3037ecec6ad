"""Find a query's words in the text of its hits, in the forms that matched."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from ..store import word_forms
from ..store.state import Store
from ..text import snippets
from ..text.fts_query import FtsQuery
from ..text.snippets import Snippet
from . import versions

_MOST_VALUES = 200


class Patterns(NamedTuple):
    wanted: list[re.Pattern[str]]
    required: list[re.Pattern[str]]


def patterns(store: Store, query: FtsQuery, texts: Iterable[str]) -> Patterns:
    """To run over these texts, once folded.

    The forms come from the texts and not from the index, which also knows restricted words.
    """
    varied = {word for each in query.phrases if each.in_any_form for word in snippets.tokens(each)}
    forms: dict[str, list[str]] = {}
    searched = snippets.Searched(texts)
    if varied and store.has_index and word_forms.apply(store):
        asked = word_forms.stems(store, varied)
        roots = {word_forms.root(stem) for stem in asked.values()}
        seen = word_forms.stems(store, sorted(searched.starting_with(roots)))
        forms = {word: [form for form in seen if seen[form] == asked[word]] for word in asked}
    sought = query.phrases, query.required
    return Patterns(*(snippets.patterns(each, forms, searched) for each in sought))


def excerpts(store: Store, query: FtsQuery, numbers: Iterable[int]) -> dict[int, Snippet]:
    texts = {number: versions.text(store, number) for number in numbers}
    wanted, required = patterns(store, query, (part for text in texts.values() for part in text))
    return {
        number: snippets.passage(body, wanted, required)
        or _beside_the_body(versions.frontmatter(store, number), body, Patterns(wanted, required))
        for number, (_, body) in texts.items()
    }


def _beside_the_body(fields: dict[str, Any], body: str, sought: Patterns) -> Snippet:
    """A field's value that matched, without its name or its neighbours, leads into the opening."""
    opening = snippets.opening(body, fields.get("summary"))
    # A hit already shows its title.
    values = _strings([value for name, value in fields.items() if name.lower() != "title"])
    found = (snippets.passage(value, *sought) for value in islice(values, _MOST_VALUES))
    if best := max(filter(None, found), key=lambda each: len(each.marks), default=None):
        return best.then(opening)
    return snippets.passage(body, sought.wanted) or opening


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
    elif value is not None:
        yield str(value)
