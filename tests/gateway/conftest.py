import ssl
from functools import partial
from types import SimpleNamespace

import pytest
import trustme

from tests.gateway.support import running_gateway


@pytest.fixture
def gateway(triage_env, monkeypatch):
    """`async with gateway(setting=value) as running`."""
    return partial(running_gateway, monkeypatch)


@pytest.fixture(scope="session")
def tls(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("tls"), trustme.CA()
    certificate = authority.issue_cert("127.0.0.1")
    authority.cert_pem.write_to_path(folder / "ca.pem")
    certificate.private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    server = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    certificate.configure_cert(server)
    client = ssl.create_default_context(cafile=folder / "ca.pem")
    return SimpleNamespace(
        ca=folder / "ca.pem", cert=folder / "server.pem", server=server, client=client
    )
