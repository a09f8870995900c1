"""From each source's samples to its utterances: the only part of a node that runs `models`."""
