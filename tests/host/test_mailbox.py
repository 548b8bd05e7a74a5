import os
from contextlib import suppress

from loyal_critic import state_folder
from loyal_critic.core.calls import Setting
from loyal_critic.live.mailbox import Mailbox


def test_a_hook_that_writes_as_a_mailbox_is_cleared_leaves_nothing_behind(monkeypatch):
    mailbox, rmdir = Mailbox("seat-1"), os.rmdir
    mailbox.open(Setting("opus", "Be fair.", {}))

    def after_a_hook(*args, **options):
        with suppress(FileNotFoundError):
            (state_folder.home() / "live/seat-1/silent").touch()
        rmdir(*args, **options)

    with monkeypatch.context() as patch:
        patch.setattr(os, "rmdir", after_a_hook)
        mailbox.clear()
    assert [path.name for path in state_folder.home().rglob("*")] == ["live"]
