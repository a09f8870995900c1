"""The topics of one node."""

import re
from urllib.parse import quote


class Topics:
    def __init__(self, prefix: str, node: str) -> None:
        self.prefix, self.node = prefix, node
        self.availability = self.of("availability")
        self.presence = self.of("presence")
        self.acknowledge = self.of("acknowledge")
        self.pause = self.of("pause")

    def of(self, kind: str, *source: str) -> str:
        # `+` and `#` are wildcards, and a topic that held one could not be published.
        levels = (re.sub("[+#%]", lambda c: quote(c[0]), name) for name in (self.node, *source))
        return "/".join((self.prefix, kind, *levels))
