"""A network cable to a local server, for tests to pull."""

import asyncio
import threading
from contextlib import suppress


class Cable:
    """`cut` ends every connection. While `stalled`, nothing passes and nothing says so."""

    def __init__(self, server_port):
        self._server_port, self._ends = server_port, set()
        self.is_cut = self.stalled = self.cut_after_commit = False
        self._loop = asyncio.new_event_loop()
        self._listener = self._loop.run_until_complete(asyncio.start_server(self._connect, "127.0.0.1", 0))
        self.port = self._listener.sockets[0].getsockname()[1]
        self._thread = threading.Thread(target=self._loop.run_forever)
        self._thread.start()

    def cut(self):
        self.is_cut = True
        asyncio.run_coroutine_threadsafe(self._drop(), self._loop).result()

    def mend(self):
        self.is_cut = self.stalled = self.cut_after_commit = False

    def close(self):
        self.mend()
        self._loop.call_soon_threadsafe(self._listener.close)
        self.cut()
        self._loop.call_soon_threadsafe(self._loop.call_later, 0.05, self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _drop(self):
        while self._ends:
            self._ends.pop().close()

    async def _connect(self, from_client, to_client):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", self._server_port)
        self._ends |= {to_client, to_server}
        await asyncio.gather(self._pass(from_client, to_server), self._pass(from_server, to_client))

    async def _pass(self, reader, writer):
        with suppress(ConnectionError):
            while not self.is_cut and (data := await reader.read(1 << 16)):
                while self.stalled:
                    await asyncio.sleep(0.01)
                if self.cut_after_commit and data.startswith(b"C\0\0\0\x0bCOMMIT"):  # The server's answer.
                    self.is_cut = True
                if not self.is_cut:
                    writer.write(data)
        writer.close()
