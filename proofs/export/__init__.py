"""Export to Coq. Only `statements`, `expressions` and library/definitions.v are trusted."""
