"""From labelled variants to a calibrated model."""
