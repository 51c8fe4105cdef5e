"""The guard as a function. Names are resolved from a table, and nothing is connected to."""

import pytest

from trodden.domain.errors import InvalidInput
from trodden.services.webhooks.addresses import UnknownHost, checked_target

PUBLIC = ["93.184.215.14", "2606:2800:21f::1", "64:ff9b::5db8:d70e"]
PRIVATE = ["127.0.0.1", "::1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "100.64.0.1", "fd12::1"]
PRIVATE += ["::ffff:10.0.0.1", "64:ff9b::7f00:1", "2002:a00:1::", "fec0::1"]
NEVER = ["169.254.169.254", "fe80::1", "fe80::1%eth0", "::ffff:169.254.0.1", "64:ff9b::a9fe:1"]
NEVER += ["2002:a9fe:1::", "::a9fe:1", "fd00:ec2::254", "100.100.100.200", "168.63.129.16"]
NEVER += ["0.0.0.0", "::", "224.0.0.1", "ff02::1", "255.255.255.255"]


def allows(addresses, allow_private):
    try:
        target = checked_target(
            "https://app.test/", lambda _: addresses, allow_private=allow_private
        )
    except InvalidInput as error:
        assert error.code == "address_refused"
        return False
    return target.addresses == addresses


@pytest.mark.parametrize("address", PUBLIC + PRIVATE + NEVER)
def test_private_addresses_need_the_setting_and_link_local_ones_are_never_allowed(address):
    assert allows([address], False) == (address in PUBLIC)
    assert allows([address], True) == (address not in NEVER)


def test_one_bad_address_among_a_names_refuses_it():
    assert allows(PUBLIC, False)
    assert not allows([*PUBLIC, PRIVATE[0]], False)


@pytest.mark.parametrize(
    "url", ["ftp://app.test/", "app.test", "http://", "http://a:b@app.test/", "http://app.test:x/"]
)
def test_a_faulty_url_is_refused_before_any_look_up(url):
    with pytest.raises(InvalidInput, match="`url`"):
        checked_target(url, pytest.fail, allow_private=True)


@pytest.mark.parametrize(
    "url, host", [("http://[fd12::1]:81/", "fd12::1"), ("HTTPS://App.Test/a?b", "app.test")]
)
def test_the_host_is_what_gets_looked_up(url, host):
    assert checked_target(url, {host: PUBLIC}.get, allow_private=False).host == host
    with pytest.raises(UnknownHost):
        checked_target(url, lambda _: [], allow_private=False)
