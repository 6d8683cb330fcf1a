"""The oracle, which tests another program's perceptron (the subject) and diagnoses its faults."""
