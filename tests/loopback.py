"""Small servers of the tests' own, on loopback: a webhook's receiver, an issuer, a host's site."""

import json
import threading
import time
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jwt
from cryptography.hazmat.primitives.asymmetric import ec


def start(handler, tls=None):
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    return server


@contextmanager
def running(handler, tls=None):
    with start(handler, tls) as server:
        try:
            yield server
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class _Sink(_Handler):
    def do_POST(self):
        self.receive(self.rfile.read(int(self.headers["Content-Length"])))

    def receive(self, body):
        self.answer(204)


@cache
def sink_url():
    """A receiver that takes everything, for as long as this process lives."""
    return start(_Sink).url


@contextmanager
def receiver(tls=None):
    """Notes each (path, headers, body) in `got`. It answers with `statuses`, and then with 204."""

    class Receiver(_Sink):
        def receive(self, body):
            server.got.append((self.path, dict(self.headers), body))
            self.answer(server.statuses.pop(0) if server.statuses else 204, Location="/elsewhere")

    with running(Receiver, tls) as server:
        server.got, server.statuses = [], []
        yield server


def new_key():
    return ec.generate_private_key(ec.SECP256R1())


@contextmanager
def issuer():
    """Publishes its `keys`, and can `sign`. A claim of None is left out."""

    class Keys(_Handler):
        def do_GET(self):
            public = {kid: key.public_key() for kid, key in server.keys.items()}
            to_jwk = jwt.algorithms.ECAlgorithm.to_jwk
            keys = [{**to_jwk(key, as_dict=True), "kid": kid} for kid, key in public.items()]
            self.answer(server.status, json.dumps({"keys": keys}).encode())

    def sign(sub, kid="first", key=None, algorithm="ES256", **claims):
        claims = {"iss": "host", "aud": "trodden", "exp": time.time() + 600, "sub": sub, **claims}
        given = {name: value for name, value in claims.items() if value is not None}
        return jwt.encode(given, server.keys[kid] if key is None else key, algorithm, {"kid": kid})

    with running(Keys) as server:
        server.keys, server.status, server.sign = {"first": new_key()}, 200, sign
        server.settings = {
            "jwt_issuer": "host",
            "jwt_audience": "trodden",
            "jwt_jwks_url": server.url,
        }
        yield server
