"""Identification of the fault that explains a subject's wrong responses."""
