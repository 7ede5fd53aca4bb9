"""The rubber hand illusion by precision adaptation: the world, and the agent that perceives it."""
