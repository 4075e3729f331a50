"""Finding memories: search, ranking, the briefing and optional embeddings."""
