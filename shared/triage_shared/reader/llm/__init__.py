"""The optional language model. Its client is imported only when one is configured."""
