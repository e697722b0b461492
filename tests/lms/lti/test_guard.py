"""The addresses that we connect to. Apart from the test platform on loopback, no test here opens a connection."""

import socket

import pytest

from grader.lms.lti.platform import LtiError, Unreachable
from grader.lms.lti.registration import Tool, register
from grader.lms.lti.web import MAX_REPLY_BYTES, check_destination, secure_url
from tests.lms.lti.platform import TOOL_CONFIGURATION, Platform

TOOL = Tool("https://tool.invalid")


@pytest.fixture
def resolve_to(monkeypatch):
    def set_addresses(*addresses):
        monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: [(0, 0, 0, "", (each, 0)) for each in addresses])

    return set_addresses


@pytest.mark.parametrize(
    "url",
    [
        "http://lms.invalid/",
        "file:///a",
        "lms.invalid",
        "",
        "https://a:b@lms.invalid/",
        "https://a:99999",
        "https://[a]",
    ],
)
def test_only_https_is_an_address(url):
    with pytest.raises(LtiError):
        secure_url(url)


@pytest.mark.parametrize(
    "address", ["127.0.0.1", "10.1.2.3", "100.64.0.1", "::1", "fd00::1", "::ffff:10.1.2.3", "64:ff9b::10.1.2.3"]
)
def test_a_private_address_needs_permission(resolve_to, address):
    resolve_to("11.1.2.3", address)
    check_destination("https://lms.invalid/", private=True)
    with pytest.raises(LtiError, match="private network"):
        check_destination("https://lms.invalid/", private=False)


@pytest.mark.parametrize("address", ["169.254.1.1", "fe80::1", "::ffff:169.254.1.1", "0.0.0.0", "224.0.0.1"])
def test_some_addresses_are_never_allowed(resolve_to, address):
    resolve_to(address)
    with pytest.raises(LtiError, match="not the address of an LMS"):
        check_destination("https://lms.invalid/", private=True)


def test_a_public_address_is_allowed(resolve_to):
    resolve_to("11.1.2.3")
    assert check_destination("https://lms.invalid/", private=False) is None


def register_with(lms, web, private=True):
    return register(web, TOOL, f"{lms.url}/configuration", "registration-token", private=private)


@pytest.mark.parametrize(("product", "deployment"), [("canvas", None), ("moodle", Platform.deployment)])
def test_registration_exchanges_addresses(web, product, deployment):
    with Platform(product) as lms:
        assert register_with(lms, web) == (lms.registration(), deployment)
    assert lms.tool["redirect_uris"] == ["https://tool.invalid/lti/launch"]
    assert lms.tool[TOOL_CONFIGURATION]["domain"] == "tool.invalid"


def test_registration_keeps_the_token_audience(web):
    with Platform("moodle") as lms:
        lms.configuration = {"authorization_server": "urn:tokens"}
        assert register_with(lms, web)[0].audience == "urn:tokens"


def test_a_refused_address_gets_no_request(web):
    with Platform() as lms, pytest.raises(LtiError, match="private network"):
        register_with(lms, web, private=False)
    assert lms.requests == []


def test_a_redirect_is_not_followed(web):
    with Platform() as lms, pytest.raises(LtiError, match="HTTP 302"):
        lms.faults["configuration"] = [302]
        register_with(lms, web)
    assert lms.requests == ["configuration"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"issuer": "https://other.invalid"}, "claims to be"),
        ({"authorization_endpoint": "javascript:alert(1)"}, "not a web address"),
        ({"jwks_uri": "file:///keys"}, "not a web address"),
        ({"registration_endpoint": "ftp://lms.invalid/"}, "https"),
        ({"token_endpoint": None}, "token_endpoint"),
        ({"padding": "x" * MAX_REPLY_BYTES}, "larger than"),
    ],
)
def test_a_faulty_configuration_registers_nothing(web, changes, cause):
    with Platform("moodle") as lms, pytest.raises(LtiError, match=cause):
        lms.configuration = changes
        register_with(lms, web)
    assert lms.tool is None


def test_an_outage_is_told_from_a_refusal(web):
    with Platform() as lms, pytest.raises(Unreachable):
        lms.down()
        register_with(lms, web)
