"""The tree's context against the full history, on CaptainCook4D's test recordings with their errors corrected.

Each step that was annotated with an error is followed by a record of that error, and is done again, but for the last.
A language model reads each context, and is asked about a step that is done, one that failed and one not yet begun.
"""

import argparse
import random
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
import transformers
from recipes import MISSING, ORDER, Recording, recordings
from task_graphs import line

from egocue.cli.terminal import progress
from egocue.core.journal import JournalRecord, Line
from egocue.core.procedures import Procedure, Step
from egocue.memory_graph.procedures.briefing import briefing, raw
from egocue.memory_graph.procedures.run import Run

QUESTION = '{context}\n\nAccording to the log above, is the step "{step}" done now? Answer yes or no.'
UNBEGUN = 2


def corrected(recording: Recording) -> tuple[list[Line], dict[str, str]]:
    """The journal as it stands before the last steps, and the true state of each step."""
    steps = list({step["description"]: step for step in recording.performed}.values())
    errors = {
        step["description"]: found[0]
        for step in steps[:-UNBEGUN]
        if (found := [each["description"] for each in step.get("errors", ()) if each["tag"] not in (ORDER, MISSING)])
    }
    lines, truth = [], {step["description"]: "unbegun" for step in steps}
    for words in list(truth)[:-UNBEGUN]:
        lines.append(line(words))
        truth[words] = "done"
        if words in errors:
            lines.append(replace(line(words), record=JournalRecord(words, error=errors[words]), outcome="failed"))
            is_left = len(errors) > 1 and words == list(errors)[-1]
            lines += [] if is_left else [line(words)]
            truth[words] = "failed" if is_left else "redone"
    return [replace(each, id=str(number)) for number, each in enumerate(lines)], truth


def main(data: Path, reader: str) -> None:
    tokenizer, model = (
        transformers.AutoTokenizer.from_pretrained(reader),
        transformers.AutoModelForSeq2SeqLM.from_pretrained(reader),
    )
    yes, no = (tokenizer(word).input_ids[0] for word in ("yes", "no"))
    rng, sizes, right, exact = random.Random(0), defaultdict(list), defaultdict(list), []
    journals = [pair for pair in map(corrected, recordings(data, "test")) if "redone" in pair[1].values()]
    for done, (lines, truth) in enumerate(journals, 1):
        run = Run("", Procedure("the recipe", tuple(Step(words, words) for words in truth)), lines)
        exact.append(run.done == {words for words, state in truth.items() if state in ("done", "redone")})
        by_state = {state: [words for words in truth if truth[words] == state] for state in sorted(set(truth.values()))}
        asked = {state: rng.choice(steps) for state, steps in by_state.items()}
        for name, context in (("tree", briefing(run)), ("history", "\n".join(raw(each, run) for each in lines))):
            sizes[name].append(len(tokenizer(context, verbose=False).input_ids))
            for state, words in asked.items():
                prompt = tokenizer(QUESTION.format(context=context, step=words), return_tensors="pt", verbose=False)
                with torch.no_grad():
                    logits = model(**prompt, decoder_input_ids=torch.zeros(1, 1, dtype=torch.long)).logits[0, 0]
                right[name, state].append(bool(logits[yes] > logits[no]) == (state in ("done", "redone")))
        progress("Runs", done, len(journals))
    print(f"{len(journals)} runs; the tree's own state is exact in {sum(exact)}")
    for name, tokens in sizes.items():
        own = {state: answers for (system, state), answers in right.items() if system == name}
        parts = ", ".join(f"{state} {np.mean(answers):.0%} of {len(answers)}" for state, answers in own.items())
        whole = np.concatenate(list(own.values())).mean()
        print(f"{name}: {np.mean(tokens):.0f} tokens; the reader is right {whole:.1%} ({parts})")
    print(f"The tree's context is {1 - sum(sizes['tree']) / sum(sizes['history']):.1%} smaller")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--reader", default="google/flan-t5-base")
    options = parser.parse_args()
    main(options.data, options.reader)
