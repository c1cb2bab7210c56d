class TrackingFailed(RuntimeError):
    """MLflow's store could not be reached or written."""
