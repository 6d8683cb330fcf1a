"""Laws: statements that are tested on generated tables."""
