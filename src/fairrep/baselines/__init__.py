"""The papers' baselines and the peers that users would pick, behind one interface."""
