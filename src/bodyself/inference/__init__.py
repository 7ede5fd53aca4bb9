"""Mode search, posterior draws and evidence, for any model."""
