"""Engines that search for a counterexample to a law."""
