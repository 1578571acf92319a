"""The indel method of Fan et al. 2023: an elastic net on a language model's vectors."""
