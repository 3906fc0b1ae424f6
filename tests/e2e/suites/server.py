"""server.py PORT [HABIT]: a small HTTP server on loopback, which can misbehave."""
import os
import signal
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

PORT, HABIT = int(sys.argv[1]), sys.argv[2:]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        if "dies" in HABIT:
            os._exit(7)
        self.send_response(500 if "errs" in HABIT else 200)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


if os.fork() == 0:
    with open("children", "a") as children:
        print(os.getpid(), file=children)
    signal.pause()
HTTPServer(("127.0.0.1", PORT), Handler).serve_forever()
