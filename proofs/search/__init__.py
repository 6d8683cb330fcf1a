"""The search for proofs and counterexamples. The kernel checks all that it finds."""
