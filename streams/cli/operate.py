"""`operate`: send an operation; and `show`, `cancel` and `resolve` beneath it."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from .options import Commands, Json, Tenant

if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable

    from ...schemas.operations import Receipt
    from ..client import Client


class _RunByDefault(Commands):
    """Makes `operate FILE` short for `operate run FILE`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if args and args[0] not in {*self.commands, "--help"}:
            args = ["run", *args]
        return super().parse_args(ctx, args)


class Decision(StrEnum):
    done = "done"
    retry = "retry"
    abandon = "abandon"


commands = typer.Typer(
    cls=_RunByDefault,
    description="Act through a configured tool, once: `operate OPERATION.json`.",
    no_args_is_help=True,
)
app = typer.Typer()
app.add_typer(commands, name="operate")

File = Annotated[
    Path, Argument(metavar="OPERATION.json", description="A file, or - for standard input.")
]
OperationId = Annotated[str, Argument(metavar="ID")]
Out = Annotated[Path | None, Option(file_okay=False, description="Save the receipt's files here.")]


@commands.command("run")
def run_operation(file: File, out: Out = None, as_json: Json = False) -> None:
    """Send an operation and print its receipt. Ctrl-C cancels it."""
    import asyncio

    from ...schemas.operations import Operation
    from ..client.operations import as_order
    from .display import note
    from .session import read_json

    operation = as_order(Operation, read_json(file))

    async def send(client: "Client") -> "Receipt":
        try:
            return await client.operate(operation)
        except asyncio.CancelledError:
            cancelling = client.cancel_operation(operation.id, tenant=operation.tenant)
            try:
                note(f"{operation.id}: {(await asyncio.wait_for(cancelling, 10)).status}.")
            except TimeoutError:
                note(f"Asked to cancel {operation.id}. `citestream operate show` tells the result.")
            raise

    _report(send, out, as_json, plans=operation.instruction is not None, model=operation.model)


@commands.command()
def show(
    operation_id: OperationId, tenant: Tenant = "default", out: Out = None, as_json: Json = False
) -> None:
    """Print an operation's latest receipt."""
    from ...schemas.errors import CitestreamError

    async def look(client: "Client") -> "Receipt":
        if receipt := await client.receipt(operation_id, tenant=tenant):
            return receipt
        raise CitestreamError("operation_running", f"{operation_id} has no receipt yet.")

    _report(look, out, as_json)


@commands.command()
def cancel(operation_id: OperationId, tenant: Tenant = "default", as_json: Json = False) -> None:
    """Stop an operation for good. Exits non-zero if its effect happened, or may have."""
    _report(
        lambda client: client.cancel_operation(operation_id, tenant=tenant),
        None,
        as_json,
        wanted="cancelled",
    )


@commands.command()
def resolve(
    operation_id: OperationId,
    decision: Annotated[
        Decision, Argument(description="done: it took effect. retry or abandon: it did not.")
    ],
    note: Annotated[str | None, Option(description="How you know; kept with the decision.")] = None,
    tenant: Tenant = "default",
    as_json: Json = False,
) -> None:
    """Decide an operation whose receipt is `unknown`."""
    _report(
        lambda client: client.resolve(operation_id, decision.value, tenant=tenant, note=note),
        None,
        as_json,
        wanted="cancelled" if decision is Decision.abandon else "completed",
    )


def _report(
    get: "Callable[[Client], Awaitable[Receipt]]",
    out: Path | None,
    as_json: bool,
    *,
    wanted: str = "completed",
    plans: bool = False,
    model: str | None = None,
) -> None:
    from .display import emit
    from .session import run

    async def command(client: "Client") -> "Receipt":
        receipt = await get(client)
        # The receipt comes first: a folder that cannot be written must not hide an effect.
        if as_json:
            emit(receipt.to_bytes())
        else:
            _show(receipt)
        if out:
            for artifact in receipt.artifacts:
                _save(
                    out / Path(artifact.file).name,
                    await client.receipt_file(receipt, artifact.file),
                )
        return receipt

    if run(command, analyses=plans, model=model).status not in {wanted, "paused"}:
        raise typer.Exit(1)


def _save(path: Path, content: bytes) -> None:
    from ...schemas.errors import CitestreamError

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not (path.exists() and path.read_bytes() == content):
            with path.open("xb") as file:
                file.write(content)
    except OSError as error:
        raise CitestreamError("cannot_save", f"{path}: {error.strerror}.") from None


def _show(receipt: "Receipt") -> None:
    import json

    from .display import out, plain, show_error

    good = receipt.status in {"completed", "paused"}
    name = f"{receipt.tenant}/{receipt.operation_id}"
    out.print(plain(f"{name}  ", "bold") + plain(receipt.status, "green" if good else "red"))
    lines: list[tuple[str, object]] = []
    if plan := receipt.plan:
        arguments = json.dumps(plan.call.arguments, ensure_ascii=False)
        lines.append(("Call", f"{plan.call.tool} {arguments}"))
    if receipt.confirmed_by:
        lines.append(("Result", json.dumps(receipt.result, ensure_ascii=False)))
        lines.append(("Confirmed by", receipt.confirmed_by))
    if receipt.status == "unknown":
        lines.append(("Key", receipt.key))
    lines += [("File", f"{each.file} ({each.bytes} bytes)") for each in receipt.artifacts]
    for label, value in lines:
        out.print(plain(f"{label}: ", "dim") + plain(str(value)))
    if receipt.error:
        show_error(receipt.error.code, receipt.error.message)
