"""Arrays in, arrays out. Nothing here knows a model, a table or a prior."""
