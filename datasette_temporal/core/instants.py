"""Instants are integer microseconds, UTC. This module converts and prints them."""

import time
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

SECOND_US = 1_000_000
DAY_US = 86_400 * SECOND_US
# Beyond every date, and safe to add to inside SQLite's 64 bits.
FAR_US = 1 << 62

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NAIVE_EPOCH = _EPOCH.replace(tzinfo=None)
_MICROSECOND = timedelta(microseconds=1)
PRINTABLE_US = range(-62_135_596_800 * SECOND_US, 253_402_300_800 * SECOND_US)


def now_us() -> int:
    return time.time_ns() // 1000


def iso(instant_us: int) -> str:
    """Print an instant as 2026-07-01T00:00:00.000000Z."""
    return (_NAIVE_EPOCH + _MICROSECOND * instant_us).isoformat("T", "microseconds") + "Z"


class Instant(str):
    """An instant in a result. It is the text that JSON has, and sorts in time order."""

    __slots__ = ("us",)
    us: int

    @classmethod
    def of(cls, instant_us: int) -> "Instant":
        instant = cls(iso(instant_us))
        instant.us = instant_us
        return instant

    @classmethod
    def or_none(cls, instant_us: int | None) -> "Instant | None":
        return None if instant_us is None else cls.of(instant_us)

    def to_datetime(self) -> datetime:
        return to_datetime(self.us)


def iso_or_none(instant_us: int | None) -> str | None:
    return None if instant_us is None else iso(instant_us)


def earliest(instants_us: Iterable[int | None]) -> int | None:
    return min((at for at in instants_us if at is not None), default=None)


def to_datetime(instant_us: int) -> datetime:
    return _EPOCH + timedelta(microseconds=instant_us)


def is_printable(instant_us: int) -> bool:
    return instant_us in PRINTABLE_US


def to_us(moment: datetime) -> int:
    return checked((moment - _EPOCH) // _MICROSECOND)


def checked(instant_us: int) -> int:
    if not is_printable(instant_us):
        raise ValueError("it is outside the years 1 to 9999")
    return instant_us
