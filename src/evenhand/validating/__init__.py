"""Is a model fit for use? Its figures, curves and calibration, and the questions that a hospital asks of it."""
