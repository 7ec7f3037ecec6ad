"""A snippet shows prose, with its matches marked."""

import pytest

from .support import Site, day

SHOWN = {
    "# Title\n\n---\n\nThe **pump** is [here](https://e.org/a_(b)).": "Title The <mark>pump</mark> is here.",
    '<div class="pump">A<br>real <b>pump</b></div>': "A real <mark>pump</mark>",
    "| a | b |\n|---|---|\n| pump | *two* |": "a · b <mark>pump</mark> · two",
    "|a|`b|c`|\r\n|-|-|\r\n|pump|2|\r\n": "a · b|c <mark>pump</mark> · 2",
    "Run ls | pump, as x[1] ~~was~~ is": "Run ls | <mark>pump</mark>, as x[1] was is",
    "Body[^1]\n\n- [x] pump\n1. [ ] task\n\n[^1]: note": "Body <mark>pump</mark> 1. task note",
    '!!! note "Mind"\n    it\n\n=== "Linux"\n    pump': "Mind it Linux <mark>pump</mark>",
    "The pump is $x *a* |y|$": "The <mark>pump</mark> is $x *a* |y|$",
    "> [!note] Mind\n> - the [[pump]] {% include x.html %}": "Mind the <mark>pump</mark>",
    "`<b>` and 2**8 or a*b*c for rm <pump>": "&lt;b&gt; and 2**8 or a*b*c for rm &lt;<mark>pump</mark>&gt;",
    "```html\n# <b>pump</b>\n```": "# &lt;b&gt;<mark>pump</mark>&lt;/b&gt;",
    "See [this](/pump).": "See [this](/<mark>pump</mark>).",
    "---\ntags: [pump]\nlayout: page\n---\n# Title\n\n***\n\nIt *opens* so.": "<mark>pump</mark> · It opens so.",
    "---\ndescription: A pump\nlayout: page\n---\nBody": "A <mark>pump</mark> · Body",
    "[a](/pump) " * 13 + "word " * 60 + "pump": "…" + "word " * 11 + "<mark>pump</mark>",
    'Ask in {% channel "pump" %}.': "Ask in <mark>pump</mark>.",
}


@pytest.mark.parametrize("text", SHOWN)
async def test_a_snippet(repo, text):
    repo.commit(day(1), {"a.md": text})
    (hit,) = await Site(repo.store()).rows("search", q="pump")
    assert hit["snippet"] == SHOWN[text]
