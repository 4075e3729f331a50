"""One small transport for each provider. None imports the SDK until it connects."""
