"""Results derived by SymPy from the shipped functions, and then verified by the checker."""
