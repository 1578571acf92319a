import os

# Hugging Face's client overflows on a timeout of weeks, which some mirrors' settings ask for.
os.environ["HF_HUB_ETAG_TIMEOUT"] = "600"
# Tests run side by side, and OpenMP's threads would spin while they wait for a busy core.
os.environ["OMP_NUM_THREADS"] = "1"
