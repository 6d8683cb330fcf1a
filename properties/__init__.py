"""Generated tables, the laws that hold on them, the census and the oracle."""
