"""The trusted logic of sums, products, recurrences, limits and connectives."""
