"""Printed figures, and the computations that they are compared with."""
