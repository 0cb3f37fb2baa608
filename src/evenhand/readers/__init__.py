"""Files and frames to the spine."""
