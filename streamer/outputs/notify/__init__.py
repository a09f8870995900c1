"""Tells people of alerts through Apprise, tier by tier, from a node or from a dashboard."""
