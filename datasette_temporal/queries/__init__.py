"""The questions a store answers. Each takes a Store and returns dataclasses."""
