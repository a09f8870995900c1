"""Each detector listens for one reason to call a person, and reports evidence to the policy."""
