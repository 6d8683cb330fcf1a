"""The public checking API, its worker process and its messages."""
