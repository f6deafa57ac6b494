"""Graph sources, behind one protocol, and the building of local indexes."""
