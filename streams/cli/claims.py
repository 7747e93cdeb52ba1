"""`claims` and `correct`: deciding what memory holds to be true."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from .memory import Namespace, User
from .options import Json, Model, Tenant

if TYPE_CHECKING:
    from ...schemas.memory import Claim
    from ..client import Client
    from ..client.memory import Whose

app = typer.Typer()

By = Annotated[str | None, Option(description="Who makes the change. The user, if left out.")]


class Status(StrEnum):
    pending = "pending"
    approved = "approved"
    rejected = "rejected"
    invalidated = "invalidated"


class Action(StrEnum):
    list = "list"
    propose = "propose"
    approve = "approve"
    reject = "reject"
    consolidate = "consolidate"


@app.command()
def claims(
    user: User,
    action: Annotated[Action, Argument()] = Action.list,
    targets: Annotated[
        list[str] | None,
        Argument(metavar="[TARGET]...", description="Claims' ids, a statement, or episodes' ids."),
    ] = None,
    status: Annotated[Status | None, Option(description="List only these.")] = None,
    evidence: Annotated[
        list[str] | None,
        Option(description="An observation, source or task that a proposal rests on."),
    ] = None,
    subject: Annotated[str | None, Option(description="What a proposal is about.")] = None,
    reason: Annotated[str | None, Option(description="Why it is approved or rejected.")] = None,
    by: By = None,
    model: Model = None,
    namespace: Namespace = "default",
    tenant: Tenant = "default",
    as_json: Json = False,
) -> None:
    """List claims, propose, approve or reject them, or have a model consolidate episodes."""
    from .display import note
    from .session import run

    whose: Whose = {"user": user, "namespace": namespace, "tenant": tenant}
    named = targets or []
    if action == Action.propose and not (len(named) == 1 and evidence):
        raise typer.BadParameter("Give one statement, in quotes, and its --evidence.")
    if action in (Action.approve, Action.reject) and not named:
        raise typer.BadParameter("Give the id of a claim.")

    async def command(client: "Client") -> "list[Claim]":
        if action == Action.list:
            return await client.claims(status.value if status else None, **whose)
        if action == Action.propose:
            return [await client.propose(named[0], evidence or [], subject=subject, by=by, **whose)]
        if action == Action.consolidate:
            result = await client.consolidate(*named, model=model, **whose)
            for rejected in result.rejected:
                note(f"Rejected: {rejected.statement} ({rejected.reason})")
            return result.claims
        decide = client.approve if action == Action.approve else client.reject
        return [await decide(name, by=by, reason=reason, **whose) for name in named]

    found = run(command, analyses=action == Action.consolidate, model=model)
    for claim in found:
        _show_claim(claim, as_json)
    if not found:
        note("No claims.")


@app.command()
def correct(
    claim_id: Annotated[
        str, Argument(metavar="ID", description="A claim, an observation or a task.")
    ],
    statement: str,
    user: User,
    reason: Annotated[str | None, Option(description="Why.")] = None,
    by: By = None,
    namespace: Namespace = "default",
    tenant: Tenant = "default",
    as_json: Json = False,
) -> None:
    """Overrule a claim or a remembered sentence. The old one stays in the claim's history."""
    from .session import run

    whose: Whose = {"user": user, "namespace": namespace, "tenant": tenant}
    claim = run(
        lambda client: client.correct(
            claim_id, statement, reason=reason, by=by, origin="user", **whose
        )
    )
    _show_claim(claim, as_json)


def _show_claim(claim: "Claim", as_json: bool) -> None:
    from .display import emit, out, plain

    if as_json:
        return emit(claim.to_bytes())
    colour = {"approved": "green", "pending": "yellow"}.get(claim.status, "red")
    lines = [plain(f"{claim.id} ", "bold") + plain(claim.status, colour)]
    lines[0] += plain(f" {claim.statement}")
    lines += (
        plain(f"  “{one.quote}” ") + plain(f"{one.name}, {one.location}", "cyan")
        for one in claim.citations
    )
    lines += (plain(f"  conflicts with {other}", "red") for other in claim.conflicts_with)
    for one in claim.history if claim.history[1:] else ():
        why = f" ({one.reason})" if one.reason else ""
        lines.append(
            plain(f"  {one.version}. {one.change} by {one.by}{why}: {one.statement}", "dim")
        )
    for line in lines:
        out.print(line, soft_wrap=True)
    return None
