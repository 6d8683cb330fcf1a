"""What a perceptron should learn from a user's table, and what it does learn."""
