"""Rules about text that need no database."""
