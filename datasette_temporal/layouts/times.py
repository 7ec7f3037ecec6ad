"""SQL for stores that keep their times as free text or numbers."""

from collections.abc import Callable, Mapping

from ..model import DEFAULT_SCOPE


def read_time(column: str, unless: str = "0") -> str:
    """Microseconds, or null if `column` is null or unreadable."""
    return f"case when {column} is not null and not ({unless}) then _temporal_stored({column}) end"


def window_columns(start_us: str, end_us: str, written_end: str) -> str:
    """valid_from, valid_to and end_unknown. An unreadable end leaves the window empty."""
    return f"""
        {start_us} as valid_from,
        case when {written_end} is not null then coalesce({end_us}, {start_us}) end as valid_to,
        {written_end} is not null and {end_us} is null as end_unknown
    """


def unreadable_times(
    source: str, row_id: str, times: Mapping[str, str], read: Callable[[str], str] = read_time
) -> str:
    """A warning for each time that cannot be read. Only the one labelled "start" is required."""
    return " union all ".join(
        f"""
        select '{DEFAULT_SCOPE}' as scope, cast({row_id} as text) as key, 'time' as kind,
            'its {label} time ' || substr(quote({column}), 1, 60) || ' cannot be read, so '
                || '{"it counts as not archived" if "archived" in label else "no instant shows it"}'
                as message
        from {source}
        where {"" if label == "start" else f"{column} is not null and"} {read(column)} is null
        """
        for label, column in times.items()
    )
