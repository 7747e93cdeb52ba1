"""Who may call what: the operator's tools, narrowed by the controller's operation."""

import hashlib

from ...schemas.errors import CitestreamError
from ...schemas.operations import Arguments, Call, Operation, Plan
from ...schemas.tools import Tool
from .arguments import check_arguments
from .registry import Toolbox, effects, signature


def key_of(operation: Operation) -> str:
    """The idempotency key. The fingerprint covers the tenant and the id."""
    return hashlib.sha256(f"key/{operation.fingerprint()}".encode()).hexdigest()[:32]


def permitted(operation: Operation, toolbox: Toolbox) -> dict[str, Tool]:
    """The operation's tools. A pin that none of them takes is a typo, and would guard nothing."""
    if not operation.tools:
        raise CitestreamError("tool_not_allowed", "The operation's `tools` permits no tool.")
    if operation.call:
        _check_permitted(operation, operation.call)
    for name in operation.tools:
        if name not in toolbox:
            raise CitestreamError(
                "tool_not_allowed",
                f"Tenant {operation.tenant} has no tool named {name}. "
                f"Define [tools.{operation.tenant}.{name}] in the worker's citestream.toml.",
            )
    tools = {name: toolbox[name] for name in operation.tools}
    taken = {name for tool in tools.values() for name in signature(tool).parameters}
    if stray := operation.pinned.keys() - taken:
        raise CitestreamError(
            "bad_arguments", f"`{min(stray)[:100]}` is pinned, but no permitted tool takes it."
        )
    return tools


def pins(operation: Operation, tool: Tool) -> Arguments:
    parameters = signature(tool).parameters
    return {name: value for name, value in operation.pinned.items() if name in parameters}


def check_authorized(operation: Operation, name: str, tool: Tool) -> None:
    if effects(tool) and not operation.authorized:
        raise CitestreamError(
            "not_authorized",
            f"Tool {name} has effects ({'; '.join(effects(tool))}). "
            'Send the operation with "authorized": true, under a new id.',
        )


def check_pinned(operation: Operation, name: str, tool: Tool) -> None:
    """A model that has read a source may not choose a destination, even an allowed one."""
    closed = {*tool.must_pin, *(signature(tool).destinations if operation.task else ())}
    if unpinned := closed - operation.pinned.keys():
        raise CitestreamError(
            "pin_required",
            f"A model may not choose `{min(unpinned)}` of tool {name}. Give it in `pinned`.",
        )


def approve(
    operation: Operation, toolbox: Toolbox, call: Call, planner: str = "controller"
) -> Plan:
    """The plan for a call, whoever proposed it, or the reason to refuse it."""
    _check_permitted(operation, call)
    tool = permitted(operation, toolbox)[call.tool]
    check_authorized(operation, call.tool, tool)
    pinned = pins(operation, tool)
    for name, value in pinned.items():
        if call.arguments.get(name, value) != value:
            raise CitestreamError(
                "pinned_argument_changed", f"`{name}` is pinned, and the call gave another value."
            )
    arguments = {**call.arguments, **pinned}
    check_arguments(signature(tool), arguments)
    return Plan(
        call=Call(tool=call.tool, arguments=arguments), planner=planner, effects=effects(tool)
    )


def _check_permitted(operation: Operation, call: Call) -> None:
    if call.tool not in operation.tools:
        raise CitestreamError(
            "tool_not_allowed", f"Tool {call.tool} is not in this operation's `tools`."
        )
