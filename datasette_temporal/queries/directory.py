"""Which pages made which claims at an instant, and which links a version makes."""

import json
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from ..core.windows import holds
from ..store.state import Store
from ..text import linking, links
from ..text.addresses import Address, Claim, Habitat, Kind, file_claim
from ..text.fields import Fields, json_object
from ..text.passages import cut
from . import versions

ENTRY = "w.version, w.chain, w.scope, w.key, w.valid_from, w.valid_to"
IS_LINK = f"l.type not in {linking.OWN_TYPES}"
# A store that does not list its pages' other names has them read, up to this many versions.
_MOST_SCANNED = 30_000

Written = tuple[str, str | None, str]  # a link's type, scope and target


class Entry(NamedTuple):
    version: int
    chain: int
    scope: int
    key: str
    valid_from: int
    valid_to: int | None


class Directory:
    """It remembers what it has looked up, for one question."""

    def __init__(self, store: Store) -> None:
        self.store, self._from = store, store.layout.links_from
        self._linking = linking.Linking()
        self._habitats: dict[tuple[int, str], Habitat] = {}
        self.entry, self.address = cache(self._entry), cache(self._address)
        self.links_of = cache(self._links_of)
        self._files, self._claims = cache(self._files_at), cache(self._claims_at)
        self.edges = cache(self._edges)
        self._claims_of = cache(Address.claims)

    @property
    def knows_all_names(self) -> bool:
        count = self.store.size
        return self._from != "patterns" or count <= _MOST_SCANNED

    def claimants(self, scope: int, claim: Claim, at: int) -> list[Entry]:
        if claim.kind is Kind.FILE:
            return self._files(scope, links.stem_hash(claim.path), at).get(claim, [])
        return self._claims(scope, claim.stem, at).get(claim, [])

    def claims(self, entry: Entry) -> set[Claim]:
        return self._claims_of(self.address(entry))

    def holding(self, scope: int, stem: int, at: int) -> list[Entry]:
        return self._entries(
            f"select {ENTRY} from ({self._named}) w where {holds('w')}", scope, stem, at
        )

    def ended(self, scope: int, stem: int, after: int, at: int) -> list[Entry]:
        """The versions that may answer to a stem, and ended between two instants."""
        between = f"valid_to > {after:d} and valid_to <= :as_of and valid_from < valid_to"
        return self._entries(
            f"select {ENTRY} from ({self._named}) w where {between}", scope, stem, at
        )

    def has_twin(self, entry: Entry) -> bool:
        """Whether a file that is not Markdown has been published at its URL."""
        return self._marked(entry).twin is not None

    def stems_of(self, chains: Iterable[int]) -> frozenset[int]:
        """Every stem under which these pages were ever found."""
        theirs = "json_each(:chains) c cross join windows w on w.chain = c.value"
        given = json.dumps(list(chains))
        found = set(self.store.column(f"select distinct w.stem from {theirs}", chains=given))
        if self._from == "parser":
            named = f"""
                select distinct l.stem from page_links l where l.type = '{linking.NAME}'
                    and l.version in (select w.version from {theirs})
            """
            found.update(self.store.column(named, chains=given))
        elif scanned := self._scanned():
            numbers = set(self.store.column(f"select w.version from {theirs}", chains=given))
            found.update(stem for stem in scanned if not numbers.isdisjoint(scanned[stem]))
        return frozenset(found)

    def confirmed(self, source: Entry, listed: Written, stems: frozenset[int]) -> list[Written]:
        """The links for which a row of `page_links`, with one of the stems, can stand."""
        return self.links_of(source, stems) if self._from == "patterns" else [listed]

    @property
    def _named(self) -> str:
        """The versions that may answer to a stem."""
        others = "select value from json_each(:scanned)"
        if self._from == "parser":
            others = (
                f"select version from page_links where stem = :stem and type = '{linking.NAME}'"
            )
        return f"""
            select {ENTRY} from windows w indexed by windows_key
            where w.stem = :stem and w.scope = :scope
            union all
            select {ENTRY} from windows w where w.version in ({others}) and +w.scope = :scope
        """

    def _entries(self, statement: str, scope: int, stem: int, at: int) -> list[Entry]:
        scanned = json.dumps(self._scanned().get(stem, []))
        rows = self.store.rows(statement, scope=scope, stem=stem, as_of=at, scanned=scanned)
        return [Entry(*row[:6]) for row in rows]

    def _edges(self, scope: int, stem: int, at: int) -> list[Entry]:
        """At each key: the last version to end by then, and the first to start later."""
        lasting = f"({self._named}) w where coalesce(w.valid_to > w.valid_from, 1)"
        # Beside min() or max(), SQLite takes the other columns from the row that has it.
        both = f"""
            select {ENTRY}, max(valid_to) from {lasting} and valid_to <= :as_of
                and valid_from not null group by key, chain
            union all
            select {ENTRY}, min(valid_from) from {lasting} and valid_from > :as_of group by key
        """
        return self._entries(both, scope, stem, at)

    def _files_at(self, scope: int, stem: int, at: int) -> dict[Claim, list[Entry]]:
        found = defaultdict(list)
        for entry in self.holding(scope, stem, at):
            found[file_claim(entry.key)].append(entry)
        return found

    def _claims_at(self, scope: int, stem: int, at: int) -> dict[Claim, list[Entry]]:
        found = defaultdict(list)
        for entry in self.store.in_time(self.holding(scope, stem, at)):
            for claim in self.claims(entry):
                found[claim].append(entry)
        return found

    def _entry(self, version: int) -> Entry:
        return Entry(
            *self.store.row(f"select {ENTRY} from windows w where version = :v", v=version)
        )

    def _address(self, entry: Entry) -> Address:
        if self._from == "store":
            return Address(entry.key)
        of_file = "select frontmatter from documents where version = :v and sha256 not null"
        fields = Fields(json_object(self.store.value(of_file, v=entry.version)))
        return Address.of(entry.key, fields, self._habitat(entry))

    def _habitat(self, entry: Entry) -> Habitat:
        place = entry.scope, entry.key.rpartition("/")[0]
        if place not in self._habitats:
            self._habitats[place] = self._marked(entry)._replace(twin=None)
        return self._habitats[place]

    def _marked(self, entry: Entry) -> Habitat:
        marks = "select type, target from page_links where version = :v and +stem = :stem"
        return linking.habitat_of(
            self.store.rows(marks, v=entry.version, stem=linking.HABITAT_STEM)
        )

    def _links_of(self, entry: Entry, stems: frozenset[int] | None = None) -> list[Written]:
        """All that a version makes, or those that could lead to a page with one of the stems."""
        store, number = self.store, entry.version
        if self._from == "patterns" and versions.file_sha256(store, number):
            of_version = "select frontmatter, body from documents where version = :v"
            frontmatter, body = store.row(of_version, v=number)
            rows = list(self._linking.read(entry.key, frontmatter, cut(body), Habitat())[0])
        else:
            listed = "select type, scope, target, stem from page_links where version = :v"
            rows = store.rows(listed, v=number)
        made = {
            (kind, scope, target)
            for kind, scope, target, stem in rows
            if kind not in linking.OWN_TYPES and (stems is None or stem in stems)
        }
        return sorted(made, key=lambda row: (row[0], row[2], row[1] or ""))

    def _scanned(self) -> dict[int, list[int]]:
        """By stem, the versions that have it beside their key's, where the store lists none."""
        if self._from != "patterns" or not self.knows_all_names:
            return {}
        return self.store.cache.kept("other stems", self._scan)

    def _scan(self) -> dict[int, list[int]]:
        found = defaultdict[int, list[int]](list)
        for key, frontmatter, numbers in self.store.in_time(
            self.store.rows("""
                select w.key, d.frontmatter, json_group_array(w.version)
                from windows w cross join documents d on d.version = w.version
                where d.sha256 not null and (
                    w.key like '%index.%' or w.key like '%readme.%' or '/' || w.key glob '*/[0-9]*'
                    or frontmatter like '%"permalink"%' or frontmatter like '%"slug"%'
                    or frontmatter like '%"alias%' or frontmatter like '%"redirect_from"%'
                    or frontmatter like '%"url"%' or frontmatter like '%"id"%'
                ) group by 1, 2
            """)
        ):
            address = Address.of(key, Fields(json_object(frontmatter)), Habitat())
            for stem in linking.other_stems(address):
                found[stem] += json.loads(numbers)
        return dict(found)
