"""Annotators who speak the browser's protocol to a real server. Twenty browsers would need the cores themselves."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Barrier

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from g2g_core.project import accounts
from g2g_core.project.accounts import sign_in
from g2g_core.store import revisions

RESEND_SECONDS, SLOWEST_RESEND_SECONDS = 1.5, 6  # as in the editor's outbox


def first_words(name, port, **options):
    """The first heading or alert that a page gets whose site's `name` leads to this port on loopback."""
    address = f"{'s' if options else ''}://{name}:{port}"
    with (
        socket.create_connection(("127.0.0.1", port)) as own,
        connect(f"ws{address}/_stcore/stream", sock=own, origin=f"http{address}", proxy=None, **options) as stream,
    ):
        stream.send(BackMsg(rerun_script={"page_name": ""}).SerializeToString())
        while True:
            element = ForwardMsg.FromString(stream.recv(120)).delta.new_element
            if words := element.heading.body or element.alert.body:
                return words


class Visitor:
    def __init__(self, server, project, name):
        accounts.add_account(project, name, "lead", "long enough")
        cookie = f"g2g_{project.uid}={sign_in(project, name, 'long enough')}"
        address = f"ws://127.0.0.1:{server.port}/_stcore/stream"
        self.socket = connect(
            address, subprotocols=["streamlit"], additional_headers={"Cookie": cookie}, max_size=None, proxy=None
        ).__enter__()
        self.name, self.count, self.widget, self.data, self.state = name, 0, "", None, None
        self.page, self.fragment, self.poll_at = "", None, 0.0
        self._rerun()
        while self.data is None:
            self._receive(120)

    def _rerun(self, fragment=""):
        message = BackMsg()
        request = message.rerun_script
        request.page_name, request.page_script_hash = "review", self.page
        self.fragment = fragment or None  # a whole run announces its fragments anew
        request.fragment_id, request.is_auto_rerun = fragment, bool(fragment)
        if self.state:
            request.widget_states.widgets.add(id=self.widget, json_value=json.dumps({"message": self.state}))
        self.socket.send(message.SerializeToString())

    def _receive(self, seconds):
        message = ForwardMsg.FromString(self.socket.recv(seconds))
        assert not message.metadata.cacheable, "a miss in the browser's cache of messages would end its connection"
        if message.HasField("navigation"):
            self.page = message.navigation.page_script_hash
        if message.HasField("stop_auto_rerun"):
            self.fragment = None
        if message.HasField("auto_rerun"):
            self.fragment, self.poll_at = message.auto_rerun.fragment_id, time.monotonic() + message.auto_rerun.interval
        element = message.delta.new_element
        assert not element.HasField("exception"), element.exception.message
        if element.HasField("bidi_component"):
            self.widget, self.data = element.bidi_component.id, json.loads(element.bidi_component.json)

    def wait_until(self, moment):
        """Meanwhile the page follows the running round, as a browser's does."""
        while (left := moment - time.monotonic()) > 0:
            with suppress(TimeoutError):
                self._receive(min(left, 0.25))
            if self.fragment and time.monotonic() > self.poll_at:
                self._rerun(self.fragment)
                self.poll_at = moment

    def accept(self):
        """Accept the open sentence and go on. Gives the sentence, its revision, and the seconds until the receipt."""
        data, self.count = self.data, self.count + 1
        card = next(card for card in data["cards"] if card["id"] == data["current"])
        change = {"writer": self.name, "number": self.count, "sentence": card["id"], "kind": "accepted"}
        change |= {"base": card["revision"], "round": card["round"], "document": card["document"]}
        self.state = {"project": data["project"], "visit": data["visit"], "changes": [change]}
        self.state |= {"current": data["upcoming"][0], "accepted": card["id"]}
        begun = resend_at = time.monotonic()
        while not (receipt := self.data["receipts"].get(f"{self.name}:{self.count}")):
            now = time.monotonic()
            assert now < begun + 60, "no receipt came"
            if now >= resend_at:
                self.state["tick"] = f"{self.count}:{now}"
                resend_at = now + min(RESEND_SECONDS + now - begun, SLOWEST_RESEND_SECONDS)
                self._rerun()
            with suppress(TimeoutError):
                self._receive(resend_at - now)
        assert receipt["outcome"] == "saved", receipt
        return card["id"], receipt["revision"], time.monotonic() - begun


def work_together(server, project, people, pause, goes_on, *, once_in=lambda: None):
    """Each accepts a sentence every `pause` seconds. Checks that all is stored, and gives each save's seconds."""
    visitors = [Visitor(server, project, f"person {number}") for number in range(people)]
    gate = Barrier(people, once_in)

    def work(number):
        gate.wait()
        visitor, saves, moment = visitors[number], [], time.monotonic() + pause * number / people
        while goes_on(len(saves)):
            visitor.wait_until(moment)
            saves.append(visitor.accept())
            moment += pause
        visitor.socket.close()
        return saves

    with ThreadPoolExecutor(people) as pool:
        saves = [save for own in pool.map(work, range(people)) for save in own]
    with project.database.reading() as transaction:
        stored = revisions.by_ids(transaction, [revision for _, revision, _ in saves])
    assert sorted((one.sentence_id, one.id) for one in stored) == sorted(save[:2] for save in saves)
    assert len({sentence for sentence, _, _ in saves}) == len(saves), "two people got the same sentence"
    return [seconds for _, _, seconds in saves]
