"""Closes a connection whose client has stopped sending its request, which uvicorn never does."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from service.api.problems import problem

_PROGRESS_BYTES = 1024  # A byte now and then is a stall too.
_CHECKS = 6


def protocol_with_timeout(seconds: float) -> type[asyncio.Protocol]:
    class Protocol(HttpToolsProtocol):
        _received = 0
        _idle_checks = 0
        _timer: asyncio.TimerHandle

        def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            self._timer = self.loop.call_later(seconds / _CHECKS, self._check)

        def connection_lost(self, exc: Exception | None) -> None:
            self._timer.cancel()
            super().connection_lost(exc)

        def data_received(self, data: bytes) -> None:
            self._received += len(data)
            super().data_received(data)

        def on_message_complete(self) -> None:
            self._received = self._idle_checks = 0
            super().on_message_complete()

        def _check(self) -> None:
            if self._received >= _PROGRESS_BYTES or not self._awaits_client():
                self._received = self._idle_checks = 0
            else:
                self._idle_checks += 1
            if self._idle_checks <= _CHECKS:
                self._timer = self.loop.call_later(seconds / _CHECKS, self._check)
                return
            if self.cycle is not None and not self.cycle.response_started:
                self.transport.write(_timeout_response(seconds))
                self.cycle.disconnected = True
            self.transport.close()

        def _awaits_client(self) -> bool:
            cycle = self.cycle
            is_sending = cycle is None or cycle.response_complete or cycle.more_body
            return is_sending and not self.flow.read_paused

    return Protocol


def _timeout_response(seconds: float) -> bytes:
    detail = f"The request stalled for {seconds:g} seconds. Nothing was stored. Send it again."
    response = problem(408, detail, {"Connection": "close"})
    head = [b"HTTP/1.1 408 Request Timeout", *map(b": ".join, response.raw_headers)]
    return b"\r\n".join([*head, b"", bytes(response.body)])
