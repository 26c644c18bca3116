"""Model loading, batching, the chat client and the response cache, for systems and metrics."""
