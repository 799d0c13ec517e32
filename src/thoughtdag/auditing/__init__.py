"""`audit`, `compare` and the rewards. They join the analysis to the engine, for stored runs and for model graders."""
