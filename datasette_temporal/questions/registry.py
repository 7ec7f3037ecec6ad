"""Every question, and where it is offered beside Python."""

from typing import Any

from . import (
    downloads,
    finding,
    legs,
    listing,
    one_page,
    page_history,
    passages,
    stale_links,
    whole_store,
)
from .question import Question

_REPLY_TOKENS = 4000


class Questions:
    overview = Question(whole_store.overview, has_scrubber=True)
    search = Question(
        finding.search,
        finding.quoted_passages,
        sql=("q", "as_of"),
        has_report=True,
        has_scrubber=True,
        tool_tokens=1000,
    )
    snapshot = Question(
        listing.snapshot, sql=("as_of",), has_scrubber=True, tool_tokens=_REPLY_TOKENS
    )
    page = Question(one_page.page, one_page.with_links, tool_tokens=_REPLY_TOKENS)
    chain = Question(
        page_history.chain,
        page_history.story,
        sql=("key", "as_of"),
        has_report=True,
        tool_tokens=_REPLY_TOKENS,
    )
    passage = Question(passages.passage, sql=("q", "as_of"), has_report=True, tool_tokens=1500)
    timeline = Question(
        finding.timeline,
        finding.around,
        sql=("entity",),
        marks_instant=True,
        tool_tokens=_REPLY_TOKENS,
    )
    entities = Question(listing.entities, sql=("as_of",), has_scrubber=True)
    phrase = Question(
        finding.phrase,
        finding.passages,
        sql=("q",),
        has_report=True,
        marks_instant=True,
        tool_tokens=_REPLY_TOKENS,
    )
    changes = Question(
        listing.changes,
        listing.folded,
        sql=("from", "to"),
        has_report=True,
        tool_tokens=_REPLY_TOKENS,
    )
    stale = Question(stale_links.stale, has_scrubber=True)
    diff = Question(page_history.diff, tool_tokens=_REPLY_TOKENS)
    blame = Question(page_history.blame, page_history.bringers, sql=("key", "as_of"))
    suggest = Question(listing.suggest)
    check = Question(whole_store.check)

    text_leg = Question(legs.text_leg, sql=("q", "as_of"), is_route=False)
    entity_leg = Question(legs.entity_leg, sql=("q", "as_of"), is_route=False)
    raw = Question(downloads.raw, is_route=False)
    snippet = Question(legs.snippet, is_route=False)
    instant = Question(whole_store.instant, whole_store.edited_in_place, is_route=False)


QUESTIONS: dict[str, Question[..., Any]] = {
    name: question for name, question in vars(Questions).items() if isinstance(question, Question)
}
ROUTES = {name: question for name, question in QUESTIONS.items() if question.is_route}
