"""The heavy half: builds the transcript index, the models and the score stores."""
