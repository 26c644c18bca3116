"""Code that several built-in metrics share. No module here is a metric."""
