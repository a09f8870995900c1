"""One room, followed over months: what is usual in it, and what calls for a person."""
