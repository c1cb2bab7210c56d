"""Recording runs in MLflow, and the model that MLflow serves."""
