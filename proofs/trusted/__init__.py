"""The trusted code base of every verdict. No module here imports the search."""
