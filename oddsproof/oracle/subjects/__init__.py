"""Transports to the implementation under test."""
