"""The methods that turn a protein's inputs into scores. `protocol` says what each provides."""
