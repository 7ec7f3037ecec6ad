"""A store as the queries see it: the same few tables, whatever the layout."""
