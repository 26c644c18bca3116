"""The evidence retrieval and the classifier of `faithfulness`."""
