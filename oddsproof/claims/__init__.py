"""What the sources claim, one module a chapter."""
