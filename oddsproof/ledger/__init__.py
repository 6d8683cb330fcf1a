"""Selection, execution and presentation of claims."""
