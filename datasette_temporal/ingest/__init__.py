"""Everything that writes a native store."""
