"""What nodes and their clients exchange, beside the records in `streamer.events`."""
