"""A client of rust-analyzer, over the language server protocol."""

import json
import queue
import subprocess
import threading
import time
from pathlib import Path
from typing import Any, Self

SECONDS_FOR_A_REPLY = 600
# The server cancels a request while it takes in a change.
CANCELLED = {-32801, -32802}


class Refused(Exception):
    """The server answered a request with an error."""


class Server:
    def __init__(self, program: str, root: Path, options: dict[str, Any]) -> None:
        self.process = subprocess.Popen(
            [program], cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.root, self.options = root, options
        self.messages: queue.Queue[dict[str, Any] | None] = queue.Queue()
        self.count = 0
        threading.Thread(target=self._read, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.request("shutdown", None)
            self.notify("exit", None)
            self.process.wait(10)
        finally:
            self.process.kill()

    def start(self) -> None:
        """Returns once the workspace is loaded and its macros are built."""
        capabilities = {
            "general": {"positionEncodings": ["utf-32"]},
            "textDocument": {"hover": {"contentFormat": ["markdown"]}},
            "experimental": {"serverStatusNotification": True},
        }
        start = {
            "rootUri": self.root.as_uri(),
            "capabilities": capabilities,
            "initializationOptions": self.options,
        }
        self.request("initialize", start)
        self.notify("initialized", {})
        while True:
            message = self._next()
            is_status = message.get("method") == "experimental/serverStatus"
            if is_status and message["params"]["quiescent"]:
                if message["params"]["health"] != "ok":
                    raise Refused(message["params"].get("message"))
                return

    def open(self, file: Path, text: str) -> None:
        document = {"uri": file.as_uri(), "languageId": "rust", "version": 0}
        self.notify("textDocument/didOpen", {"textDocument": document | {"text": text}})

    def change(self, file: Path, text: str) -> None:
        self.count += 1
        document = {"uri": file.as_uri(), "version": self.count}
        change = {"textDocument": document, "contentChanges": [{"text": text}]}
        self.notify("textDocument/didChange", change)

    def request(self, method: str, params: Any) -> Any:
        while True:
            self.count += 1
            self._send({"id": self.count, "method": method, "params": params})
            reply = self._next()
            while "method" in reply or reply["id"] != self.count:
                reply = self._next()
            if "error" not in reply:
                return reply.get("result")
            if reply["error"]["code"] not in CANCELLED:
                raise Refused(reply["error"]["message"])
            time.sleep(0.05)

    def notify(self, method: str, params: Any) -> None:
        self._send({"method": method, "params": params})

    def _send(self, message: dict[str, Any]) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0"} | message).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.process.stdin.flush()

    def _next(self) -> dict[str, Any]:
        message = self.messages.get(timeout=SECONDS_FOR_A_REPLY)
        if message is None:
            raise EOFError("rust-analyzer has stopped")
        if "method" in message and "id" in message:
            self._send({"id": message["id"], "result": None})
        return message

    def _read(self) -> None:
        assert self.process.stdout
        length = 0
        for line in self.process.stdout:
            if line.startswith(b"Content-Length:"):
                length = int(line.split(b":")[1])
            elif not line.strip():
                self.messages.put(json.loads(self.process.stdout.read(length)))
        self.messages.put(None)
