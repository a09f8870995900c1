"""Random faults against real nodes, with cries played throughout."""
