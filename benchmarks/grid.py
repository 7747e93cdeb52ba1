"""A grid of CUAD contracts and the due-diligence questions, from the command line, with no model.

python -m benchmarks.grid [--contracts 100] [--checking SECONDS] [--keep FOLDER]
"""

import argparse
import asyncio
import csv
import shutil
import subprocess
import time
from functools import cache
from itertools import takewhile
from pathlib import Path

from benchmarks.labelled import folder
from benchmarks.stage import deployed, header, row
from citestream.processors.analysis.modes import question
from citestream.processors.reports.grid.questions import read_questions
from citestream.schemas import Outcome
from tests.support.analysis import run
from tests.support.pipeline import CLI, EXAMPLES
from tests.support.samples import from_file


def make(deployment, deal, questions, out):
    """The seconds that the command took, and its outcomes."""
    command = [*CLI, "analyze", deal, "--questions", questions, "--out", out, "--json"]
    began = time.perf_counter()
    printed = subprocess.check_output(
        command, env=deployment.environment(), stderr=subprocess.DEVNULL
    )
    seconds = time.perf_counter() - began
    return seconds, [Outcome.model_validate_json(line) for line in printed.splitlines()]


def cells(outcomes):
    """In rounds. Each takes one cell of every contract, and goes through the questions in turn."""
    count = len(outcomes[0].questions)
    for turn in range(count):
        for n, outcome in enumerate(outcomes):
            yield outcome, (n + turn) % count


def check_cells(deal, outcomes, seconds):
    """Ask each cell's question alone, on a fresh index, until the time is up."""
    read, checked, differing = cache(from_file), [], []
    end = time.process_time() + seconds
    for outcome, column in takewhile(lambda _: time.process_time() < end, cells(outcomes)):
        name, asked = outcome.sources[0].name, outcome.questions[column]
        alone = asyncio.run(run(question.NAME, read(deal / name), questions=[asked])).analysis
        checked.append((name, column))
        if gist(outcome.analysis.data["answers"][column]) != gist(alone.data["answers"][0]):
            differing.append(f"{name}: {asked.text}")
    names, columns = {name for name, _ in checked}, {column for _, column in checked}
    print(
        f"\nCells that agree with the question asked alone: {len(checked) - len(differing)} of "
        f"{len(checked)}, from {len(names)} contracts and {len(columns)} questions",
        *differing,
        sep="\n",
    )


def gist(answer):
    quotes = [citation["quote"] for citation in answer["citations"]]
    return answer["answer"], answer["value"], answer["confidence"], quotes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--contracts", type=int, default=100)
    parser.add_argument("--checking", type=float, default=120, help="seconds of CPU for the cells")
    parser.add_argument("--keep", type=Path, help="write the grid here")
    arguments = parser.parse_args()
    first, *contracts = sorted((folder() / "cuad").glob("*.txt"))[: arguments.contracts + 1]
    with deployed() as deployment:
        deal, out = deployment.folder / "deal", arguments.keep or deployment.folder / "review"
        deal.mkdir()
        for contract in contracts:
            shutil.copy(contract, deal)
        questions = Path(shutil.copy(EXAMPLES / "due-diligence.csv", deployment.folder))
        deployment.worker()

        header(f"{len(contracts)} contracts, {len(read_questions(questions))} questions", "Seconds")
        seconds, outcomes = make(deployment, deal, questions, out)
        row("The grid, on a worker that has just started", f"{seconds:.1f}")
        row("Again", f"{make(deployment, deal, questions, out)[0]:.1f}")
        shutil.copy(first, deal)
        row("With one more file", f"{make(deployment, deal, questions, out)[0]:.1f}")
        with questions.open("a") as file:
            csv.writer(file).writerow(["May a party audit the other's books?", "yes-no"])
        row("With one more question", f"{make(deployment, deal, questions, out)[0]:.1f}")

        if arguments.checking > 0:
            check_cells(deal, outcomes, arguments.checking)


if __name__ == "__main__":
    main()
