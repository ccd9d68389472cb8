"""Takes in what the pipeline and the gateway publish."""
