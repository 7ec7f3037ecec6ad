"""Serve each answer as a page, as JSON, as a Markdown report or as a file."""

import asyncio
import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar
from urllib.parse import quote

from datasette import Forbidden, NotFound, Response
from datasette.utils import add_cors_headers, error_body

from ...core.errors import Missing, OutOfTime, TemporalError
from ...core.model import Audience
from ...core.records import as_json, public_fields
from ...core.zones import parse_zone
from ...questions import ROUTES, Event, NeedsChoice, Question, Questions, reading
from ...questions.one_page import Linked
from ...store.session import Progress
from ...store.state import Store
from .. import file_names
from . import charts, display, excerpts, forms, markdown, permissions, reports, served
from .served import Served
from .urls import Urls

Found = TypeVar("Found")

# What mail, chat and advertising services add to a link that passes through them.
_TRACKING = re.compile(
    r"(utm|mtm|pk|hsa)_\w+|(fb|g|d|ms|tw|tt|y)clid|[gw]braid|gclsrc|gad_(source|campaignid)|srsltid"
    r"|mc_[ce]id|igshid|igsh|li_fat_id|mkt_tok|ref_src|_ga|_gl|_hsenc|_hsmi|__hs(tc|sc|fp)",
    re.IGNORECASE,
)


async def respond(datasette: Any, request: Any) -> Any:
    store = await _permitted_store(datasette, request)
    route, form = request.url_vars["route"] or "overview", request.url_vars["form"]
    question, kind = (
        (Questions.raw, _Download) if (route, form) == ("raw", None) else _find(route, form)
    )
    call = kind(datasette, request, store, question)
    try:
        response = await call.answer()
    except TemporalError as error:
        response = await call.refuse(error)
    response.headers["X-Content-Type-Options"] = "nosniff"
    if datasette.cors:
        add_cors_headers(response.headers)
    return response


def _find(
    route: str, form: str | None
) -> tuple[Question[..., Any], "type[_Page | _Json | _Report]"]:
    if route not in ROUTES:
        raise NotFound(f"There is no such page. There are: {', '.join(ROUTES)}, and raw, a file.")
    if form == "md" and not ROUTES[route].has_report:
        reported = ", ".join(name for name, each in ROUTES.items() if each.has_report)
        raise NotFound(f"There is a Markdown report for: {reported}.")
    return ROUTES[route], _FORMS[form]


async def _permitted_store(datasette: Any, request: Any) -> Served:
    db = await datasette.resolve_database(request)
    store = await served.find(datasette, db.name)
    if store is None:
        raise NotFound(
            "This database is not a store. Make one with datasette temporal import, or declare "
            "a table of revisions with datasette temporal migrate."
        )
    if not await permissions.may_read(datasette, request.actor, store):
        raise Forbidden("You do not have permission to view this store")
    return store


class _Call:
    def __init__(
        self, datasette: Any, request: Any, store: Served, question: Question[..., Any]
    ) -> None:
        self.datasette, self.request, self.store = datasette, request, store
        self.question = question
        args = request.args
        self.typed = {name: args[name] for name in args if not _TRACKING.fullmatch(name)}
        self.skipped_choices = self.typed.pop("skip_choices", "0")
        self.given = dict(self.typed)
        self.urls = Urls.within(datasette, store.db.name)
        self.site = datasette.absolute_url(request, "/").rstrip("/")

    async def ask(self, how: Callable[[Store, Question[..., Any], Any], Found]) -> Found:
        return await self.store.read(self.request.actor, self.asking(how))

    def asking(
        self, how: Callable[[Store, Question[..., Any], Any], Found]
    ) -> Callable[[Store], Found]:
        values = self.question.read(self.given)
        for name in self.typed:
            if len(set(self.request.args.getlist(name))) > 1:
                raise TemporalError(f"The parameter {name} is given twice, with different values.")
        if not re.fullmatch("[0-9]{1,9}", self.skipped_choices):
            raise TemporalError("skip_choices must be a whole number.")

        def read(store: Store) -> Found:
            try:
                return how(store, self.question, values)
            except NeedsChoice as first:
                if not (skipped := int(self.skipped_choices)):
                    raise
                store = store.within(values["scope"]).afresh()
                raise NeedsChoice(store, first.text, first.parameter, skipped) from None

        return read


def _status(error: TemporalError) -> int:
    return 404 if isinstance(error, Missing) else 400


class _Json(_Call):
    async def answer(self) -> Any:
        def as_text(store: Store, question: Question[..., Any], values: Any) -> str:
            fields = public_fields(question.answer(store, values))
            return json.dumps({"ok": True, **fields}, default=public_fields)

        return Response(await self.ask(as_text), content_type="application/json; charset=utf-8")

    async def refuse(self, error: TemporalError) -> Any:
        body = error_body(str(error), _status(error))
        if isinstance(error, NeedsChoice):
            body["choices"] = [_choice(*each) for each in error.choices.items()]
            body |= {"choices_total": error.total, "skip_choices": error.next_skip}
        return Response.json(body, _status(error))


def _choice(anchor: str, event: Event) -> dict[str, Any]:
    told = as_json(event)
    version = told.pop("version") or {}
    return {"as_of": anchor, **version, **told}


class _Report(_Call):
    async def answer(self) -> Any:
        found, evidence = await self.ask(reading.for_report)
        urls = replace(self.urls, scope=found.frame.cited_scope or "")
        text = await asyncio.to_thread(
            reports.write, self.question, self.given, found, evidence, urls, self.site
        )
        return Response(text, content_type="text/markdown; charset=utf-8")

    async def refuse(self, error: TemporalError) -> Any:
        return Response.text(str(error), _status(error))


class _Download(_Report):
    async def answer(self) -> Any:
        found = await self.ask(lambda store, question, values: question.answer(store, values))
        note = " (not the original bytes)" if found.fidelity == "inexact" else ""
        name = file_names.for_download(found.version, note)
        plain = name.encode("ascii", "replace").decode().replace("?", "_")
        disposition = f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name)}"
        headers = {
            "Content-Disposition": disposition,
            "Content-Security-Policy": "sandbox; default-src 'none'",
            "Temporal-Bytes": found.fidelity,
        }
        return Response(found.content, headers=headers, content_type="text/plain; charset=utf-8")


class _Page(_Call):
    async def answer(self) -> Any:
        # Any page passes the zone on, and some mark an instant, without their question knowing.
        for_page = {"tz", *forms.parameters(self.question.name)} - self.question.parameters.keys()
        browsing = Questions.instant.read({name: self.given.pop(name, "") for name in for_page})
        outcome = await self._read(self.asking(partial(reading.for_page, browsing=browsing)))
        if isinstance(outcome, Progress):
            return await self._show_progress(outcome)
        found, activity = outcome
        result, background = found.result, found.background
        instant = getattr(result, "as_of", None) or getattr(result, "to", None)
        instant = instant or found.marked
        as_of = instant.us if instant else None
        resolved = found.resolved(self.question, self.given)
        marking = {"as_of": as_of} if found.marked else {}
        urls = self._urls(self.typed.get("scope", "").strip())
        context = {
            **vars(found.frame),
            **(vars(result) if result else {"blank": True}),
            "frame": found.frame,
            "values": found.values,
            "result": result,
            "background": background,
            "as_of": as_of,
            "next": getattr(background, "next", getattr(result, "next", None)),
            "cited": resolved,
            "permalink": self.urls.to(self.question.name, "", **resolved, **marking),
            "resolved": resolved | marking | {"scope": urls.scope},
            "scrubber": charts.scrubber(activity, as_of),
        }
        if found.marked:
            context["caveats"] = [*found.marked.caveats, *context.get("caveats", ())]
        if isinstance(background, Linked):
            context["rendered"] = await asyncio.to_thread(
                markdown.render, background, result.version, result.as_of.us, urls
            )
        return await self._render(self.question.name, context, 200)

    async def refuse(self, error: TemporalError) -> Any:
        def visible(store: Store) -> tuple[reading.Frame, str]:
            with suppress(Missing):
                return reading.frame(store.within(scope)), scope
            return reading.frame(store), ""

        frame, scope = None, self.typed.get("scope", "").strip()
        if not isinstance(error, OutOfTime):
            with suppress(TemporalError):  # the store itself may be what cannot be read
                if not isinstance(outcome := await self._read(visible), Progress):
                    frame, scope = outcome
        takes = {"tz", *forms.parameters(self.question.name)}
        asked = {name: value for name, value in self.typed.items() if name in takes}
        context = {"error": error, "frame": frame, "link": self._urls(scope), "asked": asked}
        return await self._render("error", context, _status(error))

    async def _read(self, how: Callable[[Store], Found]) -> Found | Progress:
        # --get and other plugins would take a page of progress for the answer.
        accepted = self.request.headers.get("accept", "")
        is_program = self.datasette.in_client() and "text/html" not in accepted
        read = self.store.read if is_program else self.store.read_or_progress
        return await read(self.request.actor, how)

    def _urls(self, scope: str) -> Urls:
        """No link passes on a zone that would be refused again."""
        tz = self.typed.get("tz", "").strip()
        try:
            parse_zone(tz)
        except TemporalError:
            tz = ""
        return replace(self.urls, scope=scope, tz=tz)

    async def _show_progress(self, progress: Progress) -> Any:
        response = await self._render("progress", {"progress": progress}, 503)
        response.headers.update({"Refresh": "1", "Retry-After": "1", "Cache-Control": "no-store"})
        return response

    async def _render(self, template: str, context: dict[str, Any], status: int) -> Any:
        common = {
            "database": self.store.db.name,
            "route": self.question.name,
            "typed": self.typed,
            "link": self._urls(self.typed.get("scope", "").strip()),
            "forms": forms,
            "excerpts": excerpts,
            "show": display,
            "charts": charts,
            "as_of": None,
            "last_recorded_us": None,
            "has_report": self.question.has_report,
            "site": self.site,
            "protected": self.store.is_protected,
            "private": self.store.file.private,
            "sees_private": self.store.audience(self.request.actor) is Audience.OWNER,
        }
        html = await self.datasette.render_template(
            f"temporal_{template}.html",
            common | context,
            request=self.request,
            view_name=f"temporal_{self.question.name}",
        )
        return Response.html(html, status)


_FORMS: dict[str | None, type[_Page | _Json | _Report]] = {
    None: _Page,
    "json": _Json,
    "md": _Report,
}
