"""A stand-in for a language model and its server. It reads only the text of the questions, as a model would."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from g2g_core.graphs.graph import Graph, changed_nodes

_QUESTION = re.compile(r"^#(([0-9]+)-[a-z]{3}) .*\ndraft: (.*)", re.MULTILINE)


def asked_in(text):
    """The ids of the sentences."""
    return [int(number) for _, number, _ in _QUESTION.findall(text)]


def _draft(line):
    arcs, head = [], 0
    for token in line.split():
        if found := re.search(r"/([0-9]+):$", token):
            head = int(found[1])
        elif found := re.fullmatch(r"([^=]+)=.*/([0-9]+);?", token):
            arcs.append((head, int(found[2]), found[1]))
    return Graph.of(arcs)


def reply_to(text, graph_of):
    """Turns each draft into `graph_of(the sentence's id)`, and skips the question where that is None."""
    lines = []
    for code, number, draft in _QUESTION.findall(text):
        if (graph := graph_of(int(number))) is not None:
            arcs = graph.incoming()
            changes = [
                f"{word}={' '.join(f'{head}:{label}' for head, _, label in arcs[word]) or '-'}"
                for word in sorted(changed_nodes(_draft(draft), graph))
            ]
            lines.append(f"#{code} {'; '.join(changes) or 'ok'}")
    return "\n".join([*lines, "END"])


def completion(request, text, finish_reason="stop"):
    """A response as the protocol has it: a status, headers and a body."""
    sent, received = sum(len(one["content"]) for one in request.body["messages"]) // 2, len(text) // 2
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    usage = {"prompt_tokens": sent, "completion_tokens": received, "total_tokens": sent + received}
    request.tokens = sent + received
    return (
        200,
        {},
        {"id": "1", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice], "usage": usage},
    )


def refusal(status, message, **headers):
    return status, headers, {"error": {"message": message, "type": "error", "param": None, "code": None}}


def knowing(graph_of):
    return lambda request: completion(request, reply_to(request.text, graph_of))


@contextmanager
def serving(respond):
    """Gives its `url`, the `requests` that it has had, and `respond`, which may be changed meanwhile."""
    state = SimpleNamespace(requests=[], respond=respond)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            text = body["messages"][-1]["content"]
            request = SimpleNamespace(path=self.path, headers=self.headers, body=body, text=text, tokens=0)
            state.requests.append(request)
            status, headers, reply = state.respond(request)
            data = json.dumps(reply).encode()
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None  # a client that has timed out is gone
        state.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield state
        finally:
            server.shutdown()
