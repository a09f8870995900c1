"""Events, and a running node, as a terminal shows them."""
