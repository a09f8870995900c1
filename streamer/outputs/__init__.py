"""Where events go besides ZeroMQ. Each output has a thread, and goes at its own pace."""
