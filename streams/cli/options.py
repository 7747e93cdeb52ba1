"""Options that several commands take, and the rule that none is given twice."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option
from typer.core import TyperGroup, TyperOption

Files = Annotated[
    list[Path], Argument(exists=True, dir_okay=False, metavar="FILE...", show_default=False)
]
Tenant = Annotated[str, Option(description="The tenant to act for.")]
Json = Annotated[bool, Option("--json", description="Print JSON.")]
Out = Annotated[Path | None, Option(file_okay=False, description="Save the report folder here.")]
Language = Annotated[str | None, Option(description="The spoken language, such as de.")]
Model = Annotated[str | None, Option(description="A configured model's name, or extractive.")]
Transcript = Annotated[
    Path | None,
    Option(exists=True, dir_okay=False, description="A WebVTT or SRT file to stand as the speech."),
]


class Commands(TyperGroup):
    """Refuses an option that is given twice, where the parser would silently keep the last."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        if command and not isinstance(command, TyperGroup):
            lenient = command.context_class(command, ctx, resilient_parsing=True)
            *_, given = command.make_parser(lenient).parse_args(list(rest))
            for option, count in Counter(given).items():
                is_option = isinstance(option, TyperOption)
                if count > 1 and is_option and not (option.multiple or option.is_flag):
                    message = f"It is given {count} times, and takes one value."
                    raise BadParameter(message, param=option)
        return name, command, rest
