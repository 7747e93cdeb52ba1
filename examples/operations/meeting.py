"""A meeting's recording becomes action items, then a mail to the team and a ticket update.

    python -m citestream.examples.operations.meeting [RECORDING]

With a model configured, it writes both texts. Without one, this program states both calls.
"""

import asyncio
import secrets
import sys
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

from citestream.streams import Client, Settings

from .services import MailServer, Tickets

HERE = Path(__file__).parent
TEAM = "team@example.com"


async def follow_up(client, recording, model=None):
    """The receipts for the mail and for the ticket."""
    notes = await client.analyze(recording, mode="meeting-notes", tenant="acme")
    if notes.status != "completed":
        sys.exit(notes.error.message if notes.error else notes.status)
    # What was withdrawn is in `superseded`, not here. A doubtful action is not worth a mail.
    actions = [one for one in notes.analysis.data["actions"] if one.get("confidence", 1) >= 0.5]
    text = "\n".join(f"- {one['owner']}: {one['task']} (due: {one['due']})" for one in actions)

    # A real controller derives its ids from the task's, so that running it again repeats nothing.
    # These are new on each run, because the receivers here start empty.
    run = secrets.token_hex(4)

    def operation(tool, pinned, instruction, arguments):
        stated = {"call": {"tool": tool, "arguments": arguments}}
        return {
            "id": f"{tool}-{run}",
            "tenant": "acme",
            "authorized": True,
            "tools": [tool],
            # Where each effect lands is fixed here, whatever was said in the meeting.
            "pinned": pinned,
            "task": notes.task_id,
            **({"instruction": instruction, "model": model} if model else stated),
        }

    mail = operation(
        "mail", {"to": TEAM}, "Mail the action items.", {"subject": "Action items", "body": text}
    )
    ticket = operation(
        "ticket", {"record": "T-42"}, "Put the action items in the notes.", {"notes": text}
    )
    return await asyncio.gather(client.operate(mail), client.operate(ticket))


async def main(recording):
    settings = Settings.load(**tomllib.loads((HERE / "citestream.toml").read_text()))
    model = settings.model if settings.analysts().text else None
    with (
        TemporaryDirectory() as folder,
        Tickets(Path(folder, "tickets.db"), port=8042),
        MailServer(TEAM, smtp_port=8025, port=8026) as server,
    ):
        async with Client(settings, on_notice=print) as client:
            receipts = await follow_up(client, recording, model)
    for receipt in receipts:
        print(f"{receipt.operation_id}: {receipt.status}: {receipt.error or receipt.result}")
    for message in server.messages:
        print(f"\nTo: {message['To']}\nSubject: {message['Subject']}\n\n{message.get_content()}")
    return any(receipt.status != "completed" for receipt in receipts)


if __name__ == "__main__":
    sys.exit(asyncio.run(main(sys.argv[1] if sys.argv[1:] else HERE.parent / "meeting.ogg")))
