"""Files and frames to named, coded columns."""
