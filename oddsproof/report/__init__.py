"""Generic rendering of text, HTML, MathML and charts."""
