"""A pytest plugin that keeps the Copernicus client from its real hosts in tests that do not use the stand-in."""

import socket

import pytest

BYPASSES = (
    *("http_proxy", "https_proxy", "all_proxy", "no_proxy", "ALL_PROXY", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"),
    *("COPERNICUSMARINE_MYOCEAN_AUTH", "COPERNICUSMARINE_TRUST_ENV", "COPERNICUSMARINE_CREDENTIALS_DIRECTORY"),
)


def confined_to(address):
    """All of the client's fixed hosts are HTTPS, so one proxy catches them."""
    return {
        "HTTPS_PROXY": address,
        "NO_PROXY": "127.0.0.1,localhost",
        "COPERNICUSMARINE_CONFIG_URL": f"{address}/config.json",
        "COPERNICUSMARINE_HTTPS_RETRIES": "0",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


@pytest.fixture(scope="session", autouse=True)
def dead_end():
    """A port that is ours and refuses every connection."""
    with socket.socket() as port, pytest.MonkeyPatch.context() as patch:
        port.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{port.getsockname()[1]}"
        for name in (*BYPASSES, "COPERNICUSMARINE_SERVICE_USERNAME", "COPERNICUSMARINE_SERVICE_PASSWORD"):
            patch.delenv(name, raising=False)
        for name, value in confined_to(address).items():
            patch.setenv(name, value)
        yield address
