-- More that a large store keeps packed for search. As before, it all follows from other tables.
delete from packed_extent;
alter table packed_extent add column last_version integer;  -- when the stems were counted
create table packed_stems (         -- how often each version has a word, in any form
    stem text not null,
    first_row integer not null,     -- a version
    numbers blob not null,
    primary key (stem, first_row)
);
create table packed_order (         -- one row: the versions that there were, by key and then id
    last_version integer not null,
    numbers blob not null
);
create trigger packed_stems_outdated after delete on packed_extent begin
    delete from packed_stems;
    delete from packed_order;
end;
create trigger windows_renamed after update of version, key, id, chain on windows begin
    delete from packed_extent;
end;
create trigger windows_removed after delete on windows begin
    delete from packed_extent;
end;
