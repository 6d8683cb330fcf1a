"""The worked examples of Chapters 1 to 4 and 8."""
