"""The flow of a learning rule, and its numerical integration."""
