import os

# Hugging Face's client overflows on a timeout of weeks, which some mirrors' settings ask for.
os.environ["HF_HUB_ETAG_TIMEOUT"] = "600"
