"""Training of the record model. docs/training.md describes the method and the commands."""
