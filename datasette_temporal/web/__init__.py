"""Routes, permissions and rendering: the part that knows Datasette."""
