"""A server on this machine that speaks OpenAI's chat protocol, as well or as badly as a test wants."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

KEY = "sk-test-0123456789abcdef"


def completion(content, finish="stop", logprobs=None, **message):
    tokens = logprobs and {"content": [{"token": "x", "logprob": each} for each in logprobs]}
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish}
    usage = {"prompt_tokens": 7, "completion_tokens": len((content or "").split())}
    return 200, json.dumps({"choices": [choice | {"logprobs": tokens}], "usage": usage}), {}


def refusal(status, message, wait_ms=1):
    return status, json.dumps({"error": {"message": message}}), {"retry-after-ms": str(wait_ms)}


def asked(body):
    return body["messages"][-1]["content"]


@contextmanager
def serving(monkeypatch):
    """Set `answer` to a function of a request's body. It returns a text, or a status, a body and headers."""
    state = SimpleNamespace(answer=lambda body: asked(body).upper(), requests=[], ended=threading.Event())

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            state.requests.append(body := json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            state.authorization, answer = self.headers["Authorization"], state.answer(body)
            status, text, headers = completion(answer) if isinstance(answer, str) else answer
            with suppress(OSError):
                self.send_response(status)
                usual = {"Content-Type": "application/json", "Content-Length": len(text.encode())}
                for name, value in (usual | headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(text.encode())

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        yield state
        state.ended.set()
        server.shutdown()
