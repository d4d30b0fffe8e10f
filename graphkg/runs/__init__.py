"""Training, evaluating and scoring: a run is a folder in the workspace and a node in the graph."""
