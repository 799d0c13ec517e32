"""The wing that runs graphs: models, the journal and scheduler, and the operators. It knows nothing of grading."""
