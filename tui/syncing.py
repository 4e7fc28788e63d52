"""Sync from the app, which goes on answering meanwhile and can quit at any moment."""

import asyncio
import threading
from concurrent.futures import Future

from ..store import Refused, Store
from ..store.sync.syncing import Report
from .desk import Desk
from .screens.dialogs import Ask


async def sync(desk: Desk) -> None:
    remote = None
    if not await desk.read(lambda: desk.store.sync.remote()):
        detail = "The home's memories go to this git remote, so keep it private. It is remembered."
        question = Ask(
            "Sync with", detail, placeholder="A git URL, or the path of a bare repository"
        )
        if not (remote := await desk.ask(question)):
            return
    desk.start(lambda: _exchange(desk, remote), background=True)


async def _exchange(desk: Desk, remote: str | None) -> None:
    if desk.syncing:
        raise Refused("A sync is already running.")
    done, root, bar = Future[Report](), desk.store.home.root, desk.app.health_bar

    def work() -> None:
        try:
            # A store of its own, since the app closes its one without waiting for the network.
            with Store.open(root, clock=desk.store.clock) as store:
                done.set_result(store.sync.run(remote))
        except Exception as error:
            done.set_exception(error)

    done.set_running_or_notify_cancel()
    desk.syncing = True
    bar.show_progress("syncing…")
    threading.Thread(target=work, name="memtui-sync", daemon=True).start()
    try:
        report = await asyncio.wrap_future(done)
    finally:
        desk.syncing = False
        bar.show_progress("")
    if report.received or not report.problems:
        bar.flash([(f"Sync: {report.summary}", "")])
    if said := [*report.problems, *report.notes]:
        desk.tell("\n".join(said), "error" if report.problems else "information")
    await desk.app.reload()
