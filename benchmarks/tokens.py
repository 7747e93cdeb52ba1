"""The tokens a model writes when it points at sentences, beside those it writes to copy them.

CITESTREAM_CORPUS=corpus python -m benchmarks.tokens

The findings are ContractNLI's: each hypothesis that a contract entails, with the spans that its
annotators marked. A scripted server gives them as its answer, so the pointing side is counted on
what `analyze` really accepts, and a finding that it rejects is left out. The copying side is the
least that could work: the same statements with the marked spans, and no source or place.
"""

import asyncio
import json
import os
from pathlib import Path

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from citestream.processors.analysis.citing import cited_by
from citestream.processors.language.sentences import split
from citestream.schemas.errors import CitestreamError
from tests.support.analysis import document, run
from tests.support.model_server import ModelServer

TOKENIZERS = ["HuggingFaceTB/SmolLM2-135M-Instruct", "openai-community/gpt2"]


async def answers(path):
    """For each finding, what the model wrote and what copying would take, or None if rejected."""
    text = path.read_bytes().decode()
    labels = json.loads(path.with_suffix(".labels.json").read_bytes())["annotations"]
    entailed = [label for label in labels if label["choice"] == "Entailment"]
    lines = list(enumerate(split(text), 1))
    pointed = {
        label["hypothesis"]: [
            n
            for n, (start, end) in lines
            if any(start < span["end"] and span["start"] < end for span in label["spans"])
        ]
        for label in entailed
    }
    copied = {
        label["hypothesis"]: [" ".join(span["text"].split()) for span in label["spans"]]
        for label in entailed
    }
    pairs = []
    for statement, cites in pointed.items():
        claim = {"cites": cites, "statement": statement}
        answer = {"points": [claim], "subject": "An agreement", "summary": statement}
        with ModelServer(lambda call, answer=answer: answer) as server:
            try:
                analyzed = await run("document-parsing", document(text), analysts=server.analysts())
            except CitestreamError as error:
                if error.code != "findings_unsupported":
                    raise
                pairs.append(None)
                continue
        [found] = analyzed.analysis.findings
        assert len(cited_by(found)) == len(cites)
        pairs.append((claim, {"quotes": copied[statement], "statement": statement}))
    return pairs


def main():
    contracts = sorted(Path(os.environ["CITESTREAM_CORPUS"]).glob("contract/*.txt"))
    offered = [pair for path in contracts for pair in asyncio.run(answers(path))]
    pairs = [pair for pair in offered if pair]
    print("| Tokenizer | Findings | Pointing | Copying | Share | Findings at half or less |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name in TOKENIZERS:
        tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
        counts = [
            [len(tokenizer.encode(json.dumps(side, ensure_ascii=False)).ids) for side in pair]
            for pair in pairs
        ]
        pointing, copying = map(sum, zip(*counts, strict=True))
        halved = sum(2 * ours <= theirs for ours, theirs in counts)
        print(
            f"| {name} | {len(pairs)} of {len(offered)} | {pointing:,} | {copying:,} "
            f"| {pointing / copying:.0%} | {halved / len(pairs):.0%} |"
        )


if __name__ == "__main__":
    main()
