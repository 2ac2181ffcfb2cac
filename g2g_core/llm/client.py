"""Talks to one server that speaks OpenAI's chat protocol, within a limit of tokens.

The key lives only in a `Server`, which is never stored. It goes to that server's address and nowhere else: no redirect
is followed, and none of the `OPENAI_` variables has a say in a request.
"""

import ipaddress
import re
import threading
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from g2g_core.graphs.errors import G2GError

KEY_VARIABLE = "G2G_API_KEY"
RETRIES = 3
SECONDS_TO_REPLY = 600.0
_SECONDS_TO_CONNECT = 10.0
_TEMPLATE_TOKENS = 200  # that a server may put around the messages
_HEADERS = {"host", "accept", "accept-encoding", "connection", "content-type", "content-length", "user-agent"}
_TOO_LONG = re.compile(r"context|too (long|large)|maximum.{0,30}(length|tokens)|exceeds?.{0,30}tokens", re.IGNORECASE)
_LONGEST_CAUSE = 300


@dataclass(frozen=True)
class Server:
    url: str
    model: str
    key: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.url)
            is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_address = False
        # The address is stored and shown, so it is not repeated here: it may hold a secret.
        if not is_address or not self.url.isprintable() or " " in self.url:
            raise G2GError("Give the server's address in the form https://HOST/v1 or http://localhost:PORT/v1.")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise G2GError("The address must not hold a password, a key or a “?”. The key is given apart from it.")
        if not re.fullmatch(r"[!-~]*", self.key):
            raise G2GError("The key has a space or another character that no key has. Copy it again.")
        if self.key and parts.scheme == "http" and not self.is_local:
            raise G2GError("Over http, others on the network could read the key. Use an https address, or no key.")

    @property
    def is_local(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"

    @property
    def place(self) -> str:
        return f"{self.url}, {'on this machine' if self.is_local else 'outside this machine'}"


class Reply(NamedTuple):
    text: str
    is_cut_off: bool


class TooLongError(G2GError):
    """The request does not fit the model's context."""


class LimitError(G2GError):
    """The next request could pass the limit, or the run has stopped."""


def most_tokens(opening: str, text: str, room: int) -> int:
    """What a request can cost at worst. No tokenizer makes more than one token of a byte."""
    return len(opening.encode()) + len(text.encode()) + _TEMPLATE_TOKENS + room


class Budget:
    """Each attempt at a request first reserves the most that it could cost, so the limit is never passed."""

    def __init__(self, limit: int) -> None:
        self.limit, self.used = limit, 0
        self.is_exact = True  # False once an attempt's cost was not reported, and its reservation stands in
        self._reserved, self._is_closed, self._changed = 0, False, threading.Condition()

    def reserve(self, tokens: int) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._reserved or self.used + self._reserved + tokens <= self.limit)
            if self._is_closed or self.used + tokens > self.limit:
                raise LimitError(f"The next request could have passed the limit of {self.limit:,} tokens.")
            self._reserved += tokens

    def settle(self, reserved: int, used: int | None) -> None:
        with self._changed:
            self._reserved -= reserved
            self.used += reserved if used is None else used
            self.is_exact &= used is not None
            self._changed.notify_all()

    def close(self) -> None:
        """No further attempt is made, not even a retry."""
        self._is_closed = True


class Client:
    """Several threads may share it."""

    def __init__(self, server: Server, budget: Budget) -> None:
        import openai  # slow to import

        self._server, self._budget = server, budget
        self._own = threading.local()  # a thread's request: `most` that it can cost, tokens `held`, and `was_sent`
        self._room_is_called = "max_tokens"  # the name that local servers know; newer hosted models refuse it
        http = openai.DefaultHttpxClient(
            follow_redirects=False,
            trust_env=not server.is_local,  # a proxy would take the text, and the key, off this machine
            event_hooks={"request": [self._before_attempt], "response": [self._after_attempt]},
        )
        timeout = openai.Timeout(SECONDS_TO_REPLY, connect=_SECONDS_TO_CONNECT)
        url = server.url.rstrip("/").removesuffix("/chat/completions")
        self._api = openai.OpenAI(
            base_url=url, api_key="unused", max_retries=RETRIES, timeout=timeout, http_client=http
        )

    def close(self) -> None:
        self._api.close()

    def complete(self, opening: str, text: str, room: int) -> Reply:
        """`room` is the most tokens that the reply may have."""
        import openai

        self._own.most, self._own.held, used = most_tokens(opening, text, room), 0, None
        name = self._room_is_called
        options: dict[str, Any] = {name: room}
        try:
            completion = self._api.chat.completions.create(
                model=self._server.model,
                messages=[{"role": "system", "content": opening}, {"role": "user", "content": text}],
                **options,
            )
            tokens = getattr(getattr(completion, "usage", None), "total_tokens", None)
            used = tokens if isinstance(tokens, int) and tokens > 0 else None
            choice = completion.choices[0]
            return Reply(self._without_key(choice.message.content or ""), choice.finish_reason != "stop")
        except openai.APIStatusError as error:
            if name == "max_tokens" and error.status_code == 400 and "max_completion_tokens" in error.message:
                self._room_is_called = "max_completion_tokens"
                return self.complete(opening, text, room)
            raise self._refusal(error.status_code, error.message) from None
        except openai.APITimeoutError:
            raise G2GError(f"{self._server.url} did not reply in time.") from None
        except openai.APIConnectionError as error:
            if isinstance(error.__cause__, LimitError):
                raise error.__cause__ from None
            raise G2GError(f"{self._server.url} could not be reached. Check the address, and that it runs.") from None
        except (openai.OpenAIError, AttributeError, LookupError, TypeError, ValueError):
            raise G2GError(
                f"{self._server.url} did not reply in OpenAI's chat protocol. Should it end in /v1?"
            ) from None
        finally:
            self._settle(used)

    def _settle(self, used: int | None) -> None:
        """An attempt that was sent and got no reply may have been charged for, so all its reservation counts."""
        if held := self._own.held:
            self._own.held = 0
            self._budget.settle(held, 0 if used is None and not self._own.was_sent else used)

    def _before_attempt(self, request: Any) -> None:
        self._settle(None)
        self._budget.reserve(self._own.most)
        self._own.held, self._own.was_sent = self._own.most, False
        request.extensions["trace"] = self._trace
        for name in set(request.headers) - _HEADERS:
            del request.headers[name]
        if self._server.key:
            request.headers["Authorization"] = f"Bearer {self._server.key}"

    def _trace(self, event: str, _: object) -> None:
        self._own.was_sent |= "send_request_body" in event

    def _after_attempt(self, response: Any) -> None:
        if not response.is_success:
            self._settle(0)

    def _without_key(self, text: str) -> str:
        return text.replace(self._server.key, "[the key]") if self._server.key else text

    def _refusal(self, status: int, message: str) -> G2GError:
        url = self._server.url
        if status in (401, 403):  # such a message often quotes a part of the key
            return G2GError(f"{url} {'refused the key' if self._server.key else 'needs a key'} ({status}).")
        cause = "".join(filter(str.isprintable, self._without_key(message)))[:_LONGEST_CAUSE]
        if status == 413 or (status in (400, 422, 500) and _TOO_LONG.search(message)):
            return TooLongError(f"Even one question is too long for {self._server.model}. {cause}")
        advice = {
            404: "does not know this address or this model",
            429: "is busy, or the account's quota is used up",
        }.get(status, "points to another address, which is not followed" if status < 400 else "failed")
        return G2GError(f"{url} {advice}. {cause}")
