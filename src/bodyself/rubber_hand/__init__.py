"""`illusion`: the rubber-hand experiment."""
