"""The small fitted models that give a step its kind and its parents, with their features."""
