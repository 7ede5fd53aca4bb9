"""`recover`: what a design can and cannot tell."""
