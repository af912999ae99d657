"""New rows against a model's training rows: `run` counts them by `bands`, `stability` judges."""
