"""The numbers: tables, rules, Bayes, equilibria and the trainers."""
