"""Which addresses a webhook may lead to. Nothing here connects to anything."""

import socket
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from urllib3.exceptions import LocationParseError
from urllib3.util import Url, parse_url

from trodden.domain.errors import InvalidInput

Address = IPv4Address | IPv6Address
Resolver = Callable[[str], Sequence[str]]

# Where clouds hand out a machine's credentials, other than on a link-local address.
METADATA = [ip_network(each) for each in ("100.100.100.200", "168.63.129.16", "192.0.0.192")]
METADATA += [ip_network(each) for each in ("fd00:ec2::/32", "fd20:ce::254")]
NAT64 = ip_network("64:ff9b::/96")


class UnknownHost(Exception):
    """The name has no address, at least for now."""


@dataclass(frozen=True)
class Target:
    url: Url
    host: str
    # Connect to these, and do not look the name up again: it might lead elsewhere by then.
    addresses: list[str]


def look_up(host: str) -> list[str]:
    try:
        return [str(each[4][0]) for each in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    except (OSError, UnicodeError):
        return []


def checked_target(url: str, resolve: Resolver, *, allow_private: bool) -> Target:
    """Refuses the URL unless every address of its host is allowed."""
    try:
        parts = parse_url(url)
    except LocationParseError:
        parts = Url()
    if parts.scheme not in ("http", "https") or not parts.host or parts.port == 0:
        raise InvalidInput("`url` must be such as https://HOST/PATH.", "invalid_request")
    if parts.auth:
        raise InvalidInput(
            "`url` may hold no user or password. Check the signature instead.", "invalid_request"
        )
    host = parts.host.strip("[]")
    if not (addresses := list(dict.fromkeys(resolve(host)))):
        raise UnknownHost(f"The name {host} has no address.")
    for each in addresses:
        if refusal := _refusal(_unwrapped(ip_address(each)), allow_private):
            raise InvalidInput(f"`url` leads to {each}, {refusal}.", "address_refused")
    return Target(parts, host, addresses)


def _unwrapped(address: Address) -> Address:
    """The IPv4 address that an IPv6 one stands for, if it does."""
    if isinstance(address, IPv4Address):
        return address
    if address in NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def _refusal(address: Address, allow_private: bool) -> str | None:
    if address.is_link_local or any(address in network for network in METADATA):
        return "a link-local or cloud metadata address"
    special = address.is_multicast or address.is_unspecified or address.is_reserved
    if special and not address.is_loopback:
        return "which is no single host's address"
    site_local = isinstance(address, IPv6Address) and address.is_site_local
    if (site_local or not address.is_global) and not allow_private:
        return "a private address. TRODDEN_WEBHOOKS_ALLOW_PRIVATE=true allows those"
    return None
