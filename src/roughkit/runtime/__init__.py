"""How work runs: the kernel decorator, vector lanes, threads and progress."""
