"""The card-choice task of Chapter 7."""
