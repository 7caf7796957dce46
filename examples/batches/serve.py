"""A service that rewrites texts, on loopback: python serve.py MODEL [PORT]

    curl 127.0.0.1:8000 --json '{"text": "Ana left. She ran."}'

It answers one request at a time, and asks for no password.
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

from fairseq_coref import InputError, Resolver

MAX_BYTES = 1_000_000


class Handler(BaseHTTPRequestHandler):
    timeout = 10  # seconds for which a silent client may hold up the others

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or len(length) > 9 or int(length) > MAX_BYTES:
            return self.answer(413, {"error": f"give a Content-Length of at most {MAX_BYTES:,}"})
        try:
            text = json.loads(self.rfile.read(int(length)))["text"]
        except (ValueError, KeyError, TypeError, RecursionError):
            text = None
        if not isinstance(text, str):
            return self.answer(400, {"error": "expected a JSON object with a string in 'text'"})
        try:
            return self.answer(200, resolver(text).rewrite().to_dict())
        except InputError as error:
            return self.answer(400, {"error": str(error)})

    def answer(self, status: int, content: dict[str, object]) -> None:
        body = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    resolver = Resolver.load(sys.argv[1])
    server = HTTPServer(("127.0.0.1", int(sys.argv[2]) if sys.argv[2:] else 8000), Handler)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
