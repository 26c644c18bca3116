"""What `judge` and `preference` share: rubrics, prompts, verdicts and requests."""
