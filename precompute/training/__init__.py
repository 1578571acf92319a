"""What the training of every recipe shares: folds, fitting, calibration and the model's folder."""
