"""Hours of simulated bedroom sound, and what `quaver listen` makes of them."""
