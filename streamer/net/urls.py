"""URLs, which may hold a password in their user part, path or query."""

from urllib.parse import urlsplit

from streamer.errors import StreamerError


def check_url(url: str, schemes: tuple[str, ...]) -> None:
    """Refuse a URL that cannot be used, without repeating any of it."""
    try:
        parts = urlsplit(url)
        # A bare slash in a password ends the host early, and would leave the password in its place.
        sound = parts.port != 0 and parts.hostname and url.isprintable()
    except ValueError:
        sound = False
    if not url.lower().startswith(tuple(f"{scheme}://" for scheme in schemes)):
        raise StreamerError("the URL must start with " + " or ".join(f"{s}://" for s in schemes))
    if not sound:
        raise StreamerError(
            "the URL has no valid host and port. In a password, write / as %2F, ? as %3F "
            "and # as %23."
        )


def host_of(url: str) -> str:
    """The only part of a URL that is ever shown."""
    parts = urlsplit(url)
    if "@" in parts.path + parts.query + parts.fragment:
        return "stream"  # what looks like the host may be the start of a password
    return parts.netloc.rpartition("@")[2]
