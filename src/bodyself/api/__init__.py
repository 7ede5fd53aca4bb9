"""The public functions. They choose the default models, and take and return DataFrames."""
