"""What the decoder needs to open a container, and to tell whether it is whole."""
