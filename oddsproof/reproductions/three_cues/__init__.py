"""The three-cue simulations of Chapters 5 and 6."""
