"""Results are frozen dataclasses. Their fields are the JSON's, but for those marked here."""

from collections.abc import Iterator, Mapping
from dataclasses import field, fields, is_dataclass
from functools import cache
from typing import Any, TypeVar

Part = TypeVar("Part")
_PLAIN = (str, int, float, type(None))


def internal(**options: Any) -> Any:
    """A field for our own pages and queries, which JSON leaves out."""
    return field(metadata={"given_with": ()}, repr=False, **options)


def given_with(*names: str, **options: Any) -> Any:
    """A field that JSON has only if one of the named fields is set."""
    return field(metadata={"given_with": names}, **options)


def copied(record: Part, **changes: Any) -> Part:
    """`dataclasses.replace` without its checks, at a fifth of the cost, for thousands of rows."""
    copy = object.__new__(type(record))
    object.__setattr__(copy, "__dict__", record.__dict__ | changes)
    return copy


def public_name(name: str) -> str:
    """`from` cannot be a name in Python."""
    return name.removesuffix("_")


def public_fields(record: Any) -> dict[str, Any]:
    return {
        public: getattr(record, name)
        for name, public, needs in _fields(type(record))  # type: ignore[arg-type]
        if needs is None or any(getattr(record, other, None) for other in needs)
    }


def as_json(value: Any) -> Any:
    if isinstance(value, _PLAIN):
        return value
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    if is_dataclass(value):
        # Most fields are plain, and a blame has a hundred thousand: a call for each would show.
        return {
            name: item if isinstance(item, _PLAIN) else as_json(item)
            for name, item in public_fields(value).items()
        }
    return value


def parts_of(value: Any, kind: type[Part]) -> Iterator[Part]:
    """Everything of one kind in a result, internal fields included."""
    if isinstance(value, kind):
        yield value
    if isinstance(value, Mapping):
        value = list(value.values())
    elif is_dataclass(value):
        value = list(vars(value).values())
    for item in value if isinstance(value, list | tuple) else ():
        yield from parts_of(item, kind)


@cache
def _fields(kind: Any) -> list[tuple[str, str, tuple[str, ...] | None]]:
    found = ((each.name, each.metadata.get("given_with")) for each in fields(kind))
    return [(name, public_name(name), needs) for name, needs in found if needs != ()]
