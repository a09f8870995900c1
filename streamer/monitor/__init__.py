"""From what happens in the rooms to numbered events: alerts, pauses, commit and publish."""
