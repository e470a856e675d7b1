"""Ctrl+C, kill and a closed terminal all mean: clean up, then stop."""

import asyncio
import signal
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from sqlopt_tui.cli.output import say
from sqlopt_tui.language import tr


async def until_done_or_signalled(work: Awaitable[None], cancel: Callable[[], Coroutine[Any, Any, None]]) -> None:
    stopping: list[asyncio.Task[None]] = []

    def stop() -> None:
        say(tr("Stopping: cleaning up first."))
        stopping.append(asyncio.create_task(cancel()))

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number is not signal.SIGHUP or signal.getsignal(number) is not signal.SIG_IGN:  # nohup means go on.
            asyncio.get_running_loop().add_signal_handler(number, stop)
    await work
    await asyncio.gather(*stopping)
