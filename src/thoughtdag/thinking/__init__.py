"""The inside of a model's thinking, found with no model."""
