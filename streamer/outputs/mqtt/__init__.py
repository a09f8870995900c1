"""Events to an MQTT broker, commands from it, and what Home Assistant needs to know."""
