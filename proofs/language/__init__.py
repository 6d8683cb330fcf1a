"""The language of `.proof` files: reading it, its meaning, and typesetting it."""
