"""Subjects for the oracle, right and wrong. They share no code with it."""
