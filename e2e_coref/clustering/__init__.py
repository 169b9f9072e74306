"""From links to clusters: the one decoder, and the constraints that it weighs."""
