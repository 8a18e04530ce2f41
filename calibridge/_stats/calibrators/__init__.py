"""One file for each calibrator."""
