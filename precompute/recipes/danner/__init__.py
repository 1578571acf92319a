"""The missense method of Danner et al. 2025: graph autoencoders, and XGBoost on their output."""
