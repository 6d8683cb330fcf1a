"""The compiled inner loops. No other package imports numba."""
