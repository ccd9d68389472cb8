"""Runs services on Kafka: at least once, and never a commit before the outputs are safe."""
