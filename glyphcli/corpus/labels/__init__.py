"""From label cells, as people and labelling tools write them, to a tree of classes."""
