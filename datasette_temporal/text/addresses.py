"""The addresses at which a page could be reached, going by its key and its frontmatter.

Little of a site's configuration is recorded, so these are mostly the generators' defaults.
"""

import posixpath
import re
import unicodedata
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple
from urllib.parse import unquote

from ..core.truth import truth
from . import links
from .fields import Fields

DOCUSAURUS, HUGO, JEKYLL, MKDOCS, GITHUB = "docusaurus", "hugo", "jekyll", "mkdocs", "github"
ANY_START = "*"
LANGUAGE = r"[a-z]{2}(?:-[a-zA-Z]{2,4})?"  # the pattern of a code such as de or pt-BR

_SITE_FOLDERS = frozenset(
    {"content", "doc", "docs", "documentation", "pages", "_pages"}
    | {"site", "source", "src", "website", "www"}
)
_UNPUBLISHED_FOLDERS = ("pages", "_pages", "_posts")
_LANGUAGE_ROOT = re.compile(rf"(?:^|/)content/{LANGUAGE}$")
_DATED = re.compile(r"(\d{4})-(\d\d)-(\d\d)-(.+)")
_ORDERED = re.compile(r"^(?:\d{4}-\d\d-\d\d-|\d+ *[-_.]+ *(?![\d ]))(?=.)")
_DATE = re.compile(r"^\d{4}-\d\d-\d\d-(?=.)")
_OWN_NAME = re.compile(r":(?:title|name|slug|basename)\b|\{\{ *page\.fileSlug *\}\}")
_MOST_ALIASES = 500
_LONGEST = 500
_DEEPEST = 20


class Kind(Enum):
    FILE = auto()  # the key itself
    PATH = auto()  # the key in any letter case, without its suffix
    NAME = auto()  # an end of that
    LOOSE_NAME = auto()  # the same, where spaces are hyphens and an index stands for its folder
    ALIAS = auto()
    URL = auto()
    SHORT_URL = auto()  # as only some generators shorten it
    REDIRECT = auto()
    DATED = auto()  # the end of a post's URL; its root is what comes before the date
    FLAT = auto()  # its URL if its collection is published by file name alone


class Claim(NamedTuple):
    """A link leads to the page that makes the claim that it wants."""

    kind: Kind
    root: str  # the folder that is the site's top
    path: str

    @property
    def stem(self) -> int:
        """Pages and links are indexed by it."""
        path = links.without_suffix(self.path) if self.kind is Kind.FILE else self.path
        folder, _, name = path.rpartition("/")
        is_index = folder and name.lower() in links.INDEXES
        return links.name_hash(folder.rpartition("/")[2] if is_index else name)


class Setting(NamedTuple):
    """A tool that published a folder at some time, and the one thing that we ask of its set-up.

    That is Hugo's language without a prefix, what Jekyll puts before a post's date, or the
    repository of a GitHub wiki.
    """

    tool: str
    folder: str
    value: str


class Habitat(NamedTuple):
    """What only a page's source can tell about it."""

    vault: str | None = None  # the folder that has .obsidian
    root: str = ""  # the folder that was imported
    is_wiki: bool = False  # GitHub's
    settings: frozenset[Setting] = frozenset()
    twin: str | None = None  # its `place`, if a page that is not Markdown has had that too

    def values(self, tool: str) -> set[str]:
        """Empty unless that tool is known to have published the page."""
        return {setting.value for setting in self.settings if setting.tool == tool}


class Address(NamedTuple):
    key: str
    habitat: Habitat = Habitat()
    permalink: str = ""
    slug: str = ""
    id: str = ""
    aliases: tuple[str, ...] = ()
    redirects: tuple[str, ...] = ()
    categories: str = ""  # as a path
    is_draft: bool = False

    @classmethod
    def of(cls, key: str, fields: Fields, habitat: Habitat) -> "Address":
        folders = key.split("/")[:-1]
        url = fields.scalar("url") if "content" in folders else ""
        permalink = fields.scalar("permalink") or ("" if links.SCHEME.match(url) else url)
        slug = fields.scalar("slug")[:_LONGEST]
        name = slug or _ORDERED.sub("", links.stem(key))
        return cls(
            key,
            habitat,
            _OWN_NAME.sub(lambda _: name, permalink[:_LONGEST])[:_LONGEST],
            slug,
            fields.scalar("id")[:_LONGEST] if "docs" in folders else "",
            tuple(fields.strings("aliases", "alias")[:_MOST_ALIASES]),
            tuple(fields.strings("redirect_from")[:_MOST_ALIASES]),
            _categories(fields)[:_LONGEST],
            fields.scalar("published").lower() in ("false", "no", "off")
            or bool(truth(fields.scalar("draft")))
            or "_drafts" in folders,
        )

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.key)

    @property
    def is_index(self) -> bool:
        return links.without_suffix(posixpath.basename(self.key)).lower() in links.INDEXES

    @property
    def collection(self) -> str:
        """The Jekyll collection's folder, if it is in one."""
        found = re.match(r"((?:[^/]*/)*?_[^/]+)/", self.key)
        return found[1] if found else ""

    @property
    def translation(self) -> str:
        """Its Hugo language's folder, if it is in one."""
        return next(filter(is_translation, self.roots()), "")

    def roots(self) -> list[str]:
        """The folders above it that may be its site's top, the deepest first."""
        parts, found = self.key.split("/")[:-1][:_DEEPEST], {""}
        for depth, name in enumerate(parts):
            above, folder = "/".join(parts[:depth]), "/".join(parts[: depth + 1])
            if name in _SITE_FOLDERS or is_translation(folder):
                found.add(folder)
            if name in ("docs", "blog") or name.startswith("_"):
                found.add(above)
        if len(found) == 1:
            found.add(self.habitat.root)
        return sorted(found | {self.habitat.vault or ""}, key=len, reverse=True)

    def urls(self) -> Iterator[Claim]:
        if self.permalink == "false" or re.search("[:{]", self.permalink):
            return  # unpublished, or a template that we cannot fill
        for root in self.roots():
            if self.permalink:
                yield Claim(Kind.URL, root, url_path(self.permalink))
            else:
                yield from self._urls_under(root)

    def _urls_under(self, root: str) -> Iterator[Claim]:
        parts = links.without_suffix(self.key[len(root) :].lstrip("/")).split("/")
        if self.slug.startswith("/"):  # Docusaurus: from the top of its docs or blog
            section = parts[:1] if parts[0] in ("docs", "blog") else []
            yield Claim(Kind.URL, root, url_path("/".join([*section, self.slug])))
            return
        if self.is_index:
            parts.pop()
        if self.slug:
            parts[-1:] = [self.slug]
        forms = [[part.removeprefix("_") for part in parts[:-1]] + parts[-1:]]
        if self.is_index and parts:
            forms[0][-1] = parts[-1].removeprefix("_")
        top, defaults = "".join(parts[:1]), self.habitat.values(HUGO) or {"en"}
        is_default_language = top.lower() in defaults and is_translation(f"{root}/{top}")
        if is_default_language or parts and parts[0] in _UNPUBLISHED_FOLDERS:
            forms += [forms[0][1:]] if len(parts) > 1 or self.is_index else []
        for form in forms:
            yield Claim(Kind.URL, root, url_path("/".join(form)))
            if (short := self._shortened(form)) != form:
                yield Claim(Kind.SHORT_URL, root, url_path("/".join(short)))

    def _shortened(self, parts: list[str]) -> list[str]:
        """Docusaurus drops order numbers and dates, Eleventy dates, and the others nothing."""
        tools = {setting.tool for setting in self.habitat.settings}
        if tools - {DOCUSAURUS}:
            return parts
        prefix = _ORDERED if tools or self.key.endswith(".mdx") else _DATE
        short = [prefix.sub("", part) for part in parts]
        if self.id and not self.slug and not self.is_index:
            short[-1] = self.id
        elif len(short) > 1 and short[-1] == short[-2]:
            short.pop()
        return short

    def claims(self) -> set[Claim]:
        as_file = {file_claim(self.key), *self._names()}
        if self.is_draft:
            return as_file
        urls = list(self.urls())
        return {
            *as_file,
            *urls,
            *self._redirects(urls),
            *(() if self.permalink else self._configured_urls()),
        }

    def _names(self) -> Iterator[Claim]:
        path = links.folded(links.without_suffix(self.key))
        yield Claim(Kind.PATH, "", path)
        parts = path.split("/")[-_DEEPEST:]
        for start in range(len(parts)):
            yield Claim(Kind.NAME, "", "/".join(parts[start:]))
            yield loose_claim("/".join(parts[start:]))
            if self.is_index and parts[start:-1]:
                yield loose_claim("/".join(parts[start:-1]))
        yield from (Claim(Kind.ALIAS, "", links.folded(alias)) for alias in self.aliases)

    def _redirects(self, urls: list[Claim]) -> Iterator[Claim]:
        from_top = [*self.redirects, *(each for each in self.aliases if each.startswith("/"))]
        for root in self.roots():
            yield from (Claim(Kind.REDIRECT, root, url_path(old)) for old in from_top)
        # Hugo reads any other alias from the page's section.
        for alias in (each for each in self.aliases if not each.startswith("/")):
            for url in urls:
                beside = posixpath.join(posixpath.dirname(url.path), alias)
                yield Claim(Kind.REDIRECT, url.root, url_path(beside))

    def _configured_urls(self) -> Iterator[Claim]:
        name = links.stem(self.key)
        if dated := _DATED.fullmatch(name):
            name = dated[4]
            for date in (dated.groups()[:length] for length in (1, 2, 3)):
                end = url_path("/".join([*date, self.slug or name]))
                yield from (Claim(Kind.DATED, start, end) for start in self._before_date())
        if self.collection:
            yield Claim(Kind.FLAT, posixpath.dirname(self.collection), url_path(self.slug or name))

    def _before_date(self) -> set[str]:
        """How a post's URL may start. Jekyll counts the folders above _posts as categories."""
        above, is_post, _ = f"/{self.key}".partition("/_posts/")
        configured = [each for each in self.habitat.settings if each.tool == JEKYLL and is_post]
        if not configured:
            is_filed = is_post and self.categories
            return {"", url_path(self.categories)} if is_filed else {ANY_START}
        starts = set()
        for _, top, template in configured:
            categories = f"{above[1:].removeprefix(top)}/{self.categories}"
            starts.add(url_path(template.replace(":categories", categories)))
        return starts


def _categories(fields: Fields) -> str:
    listed = fields.scalar("categories").split() or fields.strings("categories")
    return "/".join(dict.fromkeys([*fields.strings("category"), *listed]))


def is_translation(root: str) -> bool:
    return bool(_LANGUAGE_ROOT.search(root))


def place(path: str) -> str:
    """Equal for the files that a site publishes at one URL: a.md, a.html and a/index.html."""
    return path.rpartition(".")[0].removesuffix("/index").removesuffix("/_index")


def file_claim(path: str) -> Claim:
    return Claim(Kind.FILE, "", unicodedata.normalize("NFC", path))


def loose_claim(name: str) -> Claim:
    folder, slash, last = name.rpartition("/")
    kept = last if last in links.INDEXES else links.loose(last)
    return Claim(Kind.LOOSE_NAME, "", links.loose(folder) + slash + kept)


def url_path(url: str) -> str:
    """Equal for URLs that a server takes for one: /a, /a/, /a.html and /a/index.html."""
    path = posixpath.normpath(links.folded(unquote(url)).replace(" ", "-").lstrip("/"))
    path = links.without_suffix(path)
    return "" if path in (".", "index") else path.removesuffix("/index")
