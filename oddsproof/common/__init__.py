"""Errors, array types, validation, formatting, serialization and parallel execution."""
