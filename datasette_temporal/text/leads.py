"""Where a link may lead, as the claims that it looks for among pages."""

import posixpath
import re
from collections.abc import Iterator

from . import links
from .addresses import (
    ANY_START,
    GITHUB,
    HUGO,
    LANGUAGE,
    Address,
    Claim,
    Kind,
    file_claim,
    is_translation,
    loose_claim,
    url_path,
)

# The first step that any page answers decides. The claims within a step are equally likely.
Steps = list[list[Claim]]

_URL_KINDS = (Kind.URL, Kind.SHORT_URL, Kind.REDIRECT)
_DATED_END = re.compile(r"(?:^|/)(\d{4}(?:/\d\d){0,2}/[^/]+)$")
_LANGUAGE_SUFFIX = re.compile(rf"\.{LANGUAGE}\.md$")
_WIKI_URL = re.compile(r"(?:/([^/]+/[^/]+)/|\.\./)wiki(?:/([^/]*))?/?")


def halves(target: str) -> list[str]:
    """A target for each half of [[a|b]]. Any other link has one."""
    mark, written = links.split(target)
    return [mark + half for half in written.split("|", 1)] if mark == links.WIKI else [target]


def stems(source: Address, target: str) -> set[int]:
    """Those of every page to which the link could lead."""
    possible = halves(target)[: None if source.habitat.vault is None else 1]
    return {claim.stem for half in possible for step in steps(source, half) for claim in step}


def steps(source: Address, target: str) -> Steps:
    """`target` is one of `halves`."""
    mark, written = links.split(target)
    if mark == links.WIKI:
        return list(_by_name(source, written))
    if mark == links.REF:
        return list(_by_ref(source, written))
    if mark == links.HREF:
        return list(_by_href(source, written))
    return [[file_claim(written)], [_path("", written)]]


def needs_site(target: str) -> bool:
    """Whether only a built site can follow it, as no forge or editor would."""
    return target.startswith((links.REF, f"{links.HREF}/"))


def _inside(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path.lstrip("/")))


def _path(folder: str, written: str) -> Claim:
    return Claim(Kind.PATH, "", links.folded(links.without_suffix(_inside(folder, written))))


def _by_name(source: Address, written: str) -> Iterator[list[Claim]]:
    """As in Obsidian: a whole path from the top comes before the nearest page of that name."""
    if written.startswith(("./", "../")):
        yield [_path(source.folder, written)]
        return
    yield [_path(source.habitat.vault or "", written)]
    if written.startswith("/"):
        return
    name = links.folded(links.without_suffix(written.rstrip("/")))
    yield [_path(source.folder, written)]
    yield [Claim(Kind.NAME, "", name)]
    if source.habitat.vault is None:
        yield [loose_claim(name)]
    yield [Claim(Kind.ALIAS, "", name)]


def _by_ref(source: Address, written: str) -> Iterator[list[Claim]]:
    """Hugo looks beside the page, then from the top, then anywhere."""
    if _LANGUAGE_SUFFIX.search(source.key) and not _LANGUAGE_SUFFIX.search(written):
        return  # from a.de.md, "b" is b.md only if German is the default language
    folders = [] if written.startswith("/") else [source.folder]
    for folder in folders + ([] if written.startswith(".") else source.roots()):
        yield [_path(folder, written)]
        bundle = links.without_suffix(written)
        yield [_path(folder, f"{bundle}/{index}") for index in ("_index", "index")]
    if "/" not in written:
        yield [loose_claim(links.folded(links.without_suffix(written)))]


def _by_href(source: Address, href: str) -> Iterator[list[Claim]]:
    is_absolute, is_file = href.startswith("/"), href.lower().endswith(links.FILE_SUFFIXES)
    folders = source.roots() if is_absolute else [source.folder]
    if is_file:
        yield from ([file_claim(_inside(folder, href))] for folder in folders)
    if source.habitat.vault is not None:
        yield from _by_name(source, href)
    elif source.habitat.is_wiki and not is_file and "/" not in href.removeprefix("./"):
        yield from _by_name(source, href.removeprefix("./"))  # a wiki's URLs have no folders
    elif source.habitat.is_wiki and (name := _in_own_wiki(source, href)):
        yield from _by_name(source, name)
    if is_file:
        return
    yield from _from_the_top(source, href) if is_absolute else _from_the_page(source, href)
    # A forge shows a folder's README.
    yield [file_claim(_inside("" if is_absolute else source.folder, f"{href}/README.md"))]


def _in_own_wiki(source: Address, href: str) -> str | None:
    """The page that /owner/repo/wiki/Page or ../wiki/Page names. Another repository's is none."""
    if not (found := _WIKI_URL.fullmatch(href)):
        return None
    repository = (found[1] or "").lower()
    is_own = source.habitat.values(GITHUB) & {repository, repository.partition("/")[2]}
    return (found[2] or "Home") if is_own or not repository else None


def _from_the_top(source: Address, href: str) -> Iterator[list[Claim]]:
    path = url_path(href)
    # A URL that names no language is in the default one, whatever the page's own.
    # With no configuration to say which that is, the page's own is as likely.
    own = [source.translation] if source.translation and not source.habitat.values(HUGO) else []
    for root in (root for root in source.roots() if not is_translation(root)):
        yield from ([Claim(kind, top, path) for top in (root, *own)] for kind in _URL_KINDS)
    yield from _as_configured(source, path)


def _from_the_page(source: Address, href: str) -> Iterator[list[Claim]]:
    """A page's URL may end in a slash or not, which changes where a relative link starts."""
    in_folder = source.permalink.endswith(("/", "/index.html"))
    if not source.permalink:
        in_folder = source.is_index or href.endswith("/")
    as_file = not in_folder and (href.endswith(".html") or source.permalink.endswith(".html"))
    paths: dict[str, set[str]] = {}
    for url in source.urls():
        starts = [url.path] * (not as_file) + [posixpath.dirname(url.path)] * (not in_folder)
        paths.setdefault(url.root, set()).update(url_path(_inside(at, href)) for at in starts)
    for root, found in paths.items():
        yield from ([Claim(kind, root, path) for path in found] for kind in _URL_KINDS)
    if source.collection and href.startswith("../"):
        yield from _as_configured(source, url_path(href.removeprefix("../")))


def _as_configured(source: Address, path: str) -> Iterator[list[Claim]]:
    if dated := _DATED_END.search(path):
        yield [Claim(Kind.DATED, start, dated[1]) for start in (path[: dated.start()], ANY_START)]
    elif "/" not in path:
        yield [Claim(Kind.FLAT, root, path) for root in source.roots()]
