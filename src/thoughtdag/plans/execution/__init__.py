"""`verify` and `run`: the only part of plans that starts commands or calls a model."""
