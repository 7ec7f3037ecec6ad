from datasette_temporal.queries import passage_trail

from .support import Site, day, pick


def items(numbers):
    return "".join(
        f"- Entry {n}: {'one of the changes in this release, ' * 3}\n\n" for n in numbers
    )


async def test_a_list_is_compared_only_when_an_edit_is_near_it(repo, monkeypatch):
    own = "Before a restart:\n\n- drain the pool\n\n"
    for number in range(1, 13):
        grown = own + "- warn the owners\n\n" * (number > 10)
        repo.commit(day(number), {"a.md": f"{grown}## Changes\n\n{items(range(80 + number))}"})
    site, compared, compare = Site(repo.store()), [], passage_trail.Comparison
    monkeypatch.setattr(passage_trail, "Comparison", lambda *a: compared.append(a) or compare(*a))
    rows = await site.rows("passage", key="a.md", line=1, as_of=day(1))
    assert pick(rows, "from", "text") == [(day(1), own.strip()), (day(11), grown.strip())]
    assert len(compared) == 2  # the first step, which finds its place, and the edit beside it
