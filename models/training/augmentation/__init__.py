"""Made-up rooms, noises, microphones and voices, which widen the training sound."""
