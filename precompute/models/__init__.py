"""The trained parts: the graph autoencoder, the heads, and the codebooks."""
