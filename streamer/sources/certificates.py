"""Which certificates a stream may have, and why one was refused."""

import socket
import ssl
from urllib.parse import urlsplit

_PORTS = {"https": 443, "rtsps": 322}


def authorities() -> str | None:
    """The file of trusted authorities: the system's, or `$SSL_CERT_FILE`."""
    return ssl.get_default_verify_paths().cafile


def explain_refusal(url: str, timeout_s: float) -> str | None:
    """What is wrong with the host's certificate, if anything. FFmpeg says only "I/O error"."""
    parts = urlsplit(url)
    if parts.scheme not in _PORTS:
        return None
    context = ssl.create_default_context(cafile=authorities())
    address = parts.hostname, parts.port or _PORTS[parts.scheme]
    try:
        with socket.create_connection(address, timeout_s) as connection:
            context.wrap_socket(connection, server_hostname=parts.hostname).close()
    except ssl.SSLCertVerificationError as error:
        return (
            f"its certificate is not trusted ({error.verify_message.rstrip('.')}). "
            "If the home has its own authority, name that file in SSL_CERT_FILE"
        )
    except OSError:
        pass
    return None
