"""Analysis of a reasoning model's thinking, with no language model: steps, kinds, parents, episodes and errors."""
