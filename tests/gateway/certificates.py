"""A certificate for 127.0.0.1, from an authority of its own."""

import ssl
from pathlib import Path

import trustme


class Tls:
    def __init__(self, folder: Path) -> None:
        authority = trustme.CA()
        certificate = authority.issue_cert("127.0.0.1")
        self.ca, self.cert = folder / "ca.pem", folder / "server.pem"
        authority.cert_pem.write_to_path(self.ca)
        certificate.private_key_and_cert_chain_pem.write_to_path(self.cert)
        self.server = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        certificate.configure_cert(self.server)
        self.client = ssl.create_default_context(cafile=self.ca)
