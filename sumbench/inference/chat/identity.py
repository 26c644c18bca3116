"""Determines which model a server has behind a name, with as few requests as possible."""

from __future__ import annotations

import logging
import threading
from typing import Any

from sumbench.inference.chat.session import ChatSession
from sumbench.inference.response import ServedModel

_PROBE_MESSAGES = [{"role": "user", "content": "Reply with OK."}]


class ModelIdentity:
    """Thread-safe. It requests `/models` and sends a probe at most once each."""

    def __init__(self, session: ChatSession, parameters: dict[str, Any], host: str) -> None:
        self._session, self._parameters, self._host = session, parameters, host
        self._lock = threading.RLock()
        self._has_listed = self._has_probed = False
        self._listing: str | None = None
        self._current_names: set[str] = set()  # from responses received by this process

    def get_listing(self, timeout: float | None) -> str | None:
        with self._lock:
            if not self._has_listed:
                self._listing = self._session.fetch_listing(self._parameters["model"], timeout)
                self._has_listed = True
            return self._listing

    def record_name(self, name: str | None) -> None:
        with self._lock:
            self._current_names.update([name] if name else [])

    def is_current(self, served_model: ServedModel, timeout: float | None) -> bool:
        name, listing = served_model
        with self._lock:
            current_listing = self.get_listing(timeout)
            if listing and current_listing and listing != current_listing:
                return False
            # Only a response shows what an alias, such as gpt-4o, now resolves to.
            is_alias = name not in (None, self._parameters["model"], current_listing)
            if is_alias and not (self._current_names or self._has_probed):
                self._probe_name(timeout)
            return name is None or not self._current_names or name in self._current_names

    def _probe_name(self, timeout: float | None) -> None:
        self._has_probed = True
        body = self._parameters | {"messages": _PROBE_MESSAGES}
        if response := self._session.send_probe(body, timeout):
            self.record_name(response.served_model.name)
        else:
            logging.getLogger("sumbench").warning(
                "%s did not confirm which model is behind '%s': using its stored responses",
                self._host,
                self._parameters["model"],
            )
