"""The precision agent of Novický et al., and the world that it perceives."""
