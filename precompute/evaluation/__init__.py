"""Measures stored scores against labels, beside those of other predictors."""
