"""A program in a real pseudo-terminal."""

import fcntl
import os
import select
import struct
import subprocess
import termios
import time
from contextlib import suppress


class Terminal:
    def __init__(self, *command, is_controlling=True):
        """Only a controlling terminal sends SIGHUP when it closes."""
        self._master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 45, 140, 0, 0))
        self.process = subprocess.Popen(
            command,
            stdin=slave,
            stdout=slave,
            stderr=slave,
            env=os.environ | {"TERM": "xterm-256color"},
            start_new_session=True,
            preexec_fn=(lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)) if is_controlling else None,
        )
        os.close(slave)
        self.output = b""

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()
        self.close()

    def close(self):
        if self._master is not None:
            os.close(self._master)
            self._master = None

    def type(self, keys):
        """Forgets the output so far."""
        self.output = b""
        os.write(self._master, keys.encode())

    def wait_for(self, words):
        self.until(lambda: words.encode() in self.output)

    def exit_code(self):
        self.until(lambda: self.process.poll() is not None)
        while self._read():
            pass
        return self.process.returncode

    def until(self, condition, seconds=90):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, self.output[-3000:]
            if not self._read():
                time.sleep(0.001)

    def _read(self):
        with suppress(OSError):  # The program has closed its end.
            if self._master is not None and select.select([self._master], [], [], 0.01)[0]:
                self.output += (chunk := os.read(self._master, 1 << 16))
                return bool(chunk)
        return False
