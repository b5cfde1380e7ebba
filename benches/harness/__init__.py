"""The benchmark of arboret beside its peers."""
