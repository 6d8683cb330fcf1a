"""Elaboration: the meaning of a syntax tree, as terms and conditions for being defined."""
