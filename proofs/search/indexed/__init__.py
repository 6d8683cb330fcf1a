"""The search for derivations and models of indexed statements."""
