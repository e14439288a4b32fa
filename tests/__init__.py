import os

# The matrices here are small, so NumPy's threads would only spin, and starve the other workers.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
