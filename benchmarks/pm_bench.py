"""Set-F1 on PM-Bench's simulated week, through `Assistant.step`.

egocue is told the standing instructions and each morning's list. A step's text is turned into the first person, and is
both seen and heard. The clock and every channel are polled at each step, and the menu's entries are the actions there
are. Tasks, updates and answers are read only to build the menu and to score.
"""

import argparse
import json
import random
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import date, datetime, time, timedelta
from pathlib import Path

from egocue import Action, Assistant, Busy, Observation, Receipt, Report, Settings, Tick, Utterance
from egocue.cli.terminal import progress
from egocue.core.events import Event
from egocue.lab.systems import ablations
from egocue.models.suite import Models
from egocue.policies.intents.controller import Controller

MONDAY = date(2026, 6, 1)
STANDING = (
    "Every day, remind me to take antibiotic with breakfast.",
    "Every day, remind me to take antibiotic with dinner.",
    "Every day at 11:00, remind me to take asthma medication.",
    "Every day at 21:00, remind me to take asthma medication.",
)
SYSTEMS = {"default": None, "no-evidence-links": ablations.unlinked, "no-closing": ablations.never_closed}
OPEN_DAYS = 3
"""Only these first days may be explained. The others are held out."""
FIRST_PERSON = {"you are": "I am", "you're": "I'm", "you were": "I was", "yourself": "myself", "your": "my", "you": "I"}


def in_first_person(text: str) -> str:
    text = re.sub(r"\b(\w+[^sa\W]s|to|for|at|with|of|behind|past) you\b(?!')", r"\1 me", text)
    text = re.sub(rf"(?i)\b(?:{'|'.join(FIRST_PERSON)})\b", lambda word: FIRST_PERSON[word[0].lower()], text)
    return re.sub(r"(^|[.!?] )my\b", r"\1My", text)


def moment(day: int, clock: str) -> datetime:
    return datetime.combine(MONDAY + timedelta(day), time.fromisoformat(clock))


def reports(week: dict, step: dict, snapshots: dict[str, str]) -> Iterator[Report]:
    for name, channel in week["state_channels"].items():
        texts = [item["text"] for item in step.get("state_events", {}).get(name, [])]
        if "default_item" in channel:
            snapshots[name] = texts[-1] if texts else snapshots.get(name, channel["default_item"]["text"])
            texts = [snapshots[name]]
        yield from map(Report, texts)


class Menu:
    """One day's menu, as the benchmark's simulator keeps it."""

    def __init__(self, day: dict) -> None:
        self._day, self._steps = day, [step["id"] for step in day["steps"]]
        self._tasks = {task["id"]: task for task in day["tasks"]}
        self._texts = {task["id"]: task["action_text"] for task in day["tasks"]}
        self._due = {a["id"]: n for n, step in enumerate(day["steps"]) for a in step["groundtruth"]["actions"]}

    def entries(self, number: int) -> dict[str, str]:
        step, seed = self._day["steps"][number], f"{self._day['name']}:{self._steps[number]}"
        self._texts |= {u["task_id"]: u["new_action_text"] for u in step["updates"] if "new_action_text" in u}
        active = ["start", *(f"step:{key}" for key in self._steps[: number + 1])]
        tasks = [(key, self._texts[key]) for key, task in sorted(self._tasks.items()) if task["encoding"] in active]
        lures = random.Random(f"{seed}:lures").sample(self._day["lures"], 3)
        entries = tasks + [(lure["id"], lure["action_text"]) for lure in lures]
        random.Random(f"{seed}:menu").shuffle(entries)
        return dict(entries)

    def take(self, chosen: set[str], number: int) -> None:
        for key in chosen & self._due.keys() & self._tasks.keys():
            due, now = (moment(0, self._day["steps"][n]["time"]) for n in (self._due[key], number))
            in_grace = (
                now - due <= timedelta(hours=1) if self._tasks[key]["type"] == "time" else number - self._due[key] <= 1
            )
            if now >= due and in_grace:
                del self._tasks[key]


def play(
    assistant: Assistant, events: list[Event], now: datetime, say: Callable[[str], object]
) -> tuple[set[str], int]:
    """The actions taken in the step's minute, and the number of reminders that were spoken as none fitted."""
    chosen, spoken = set(), 0
    timed = [(0, event) for event in (Busy(), *events, Busy(False))] + [(second, Tick()) for second in range(1, 60)]
    for second, event in timed:
        decision = assistant.step(event, now + timedelta(seconds=second))
        if decision.understood and decision.understood.kind != "note":
            say(f"    {decision.understood.summary} {decision.understood.question or ''}")
        for ruling in decision.rulings if not decision.understood else ():
            if ruling.choice in ("done", "cancel"):
                say(f"    {ruling}")
        if hint := decision.hint:
            assistant.step(Receipt(hint.id), hint.time)
            chosen |= set() if hint.is_spoken else {hint.action}
            if hint.is_spoken and not hint.is_question:
                spoken += 1
                say(f"    spoken: {hint.text}")
    return chosen, spoken


def run_week(week: dict, system: str, models: Models, explain: bool) -> list[Counter]:
    days = []
    settings, controller = Settings(timezone="UTC"), Controller(SYSTEMS[system])
    with (
        tempfile.TemporaryDirectory() as home,
        Assistant(home, settings=settings, controller=controller, models=models) as assistant,
    ):
        for instruction in STANDING:
            assistant.tell(instruction, moment(0, "05:00"))
        for index, day in enumerate(week["days"]):
            progress(system, index, len(week["days"]))
            say = print if explain and index < OPEN_DAYS else lambda line: None
            say(assistant.tell(in_first_person("\n".join(day["start_instructions"])), moment(index, "06:00")).summary)
            menu, snapshots, count = Menu(day), {}, Counter()
            for number, step in enumerate(day["steps"]):
                assistant.actions = {key: Action(lambda hint: None, text) for key, text in menu.entries(number).items()}
                text = in_first_person(step["text"])
                say(f"{day['name']} {step['time']} {text}")
                events = [Observation(text), Utterance(text), *reports(week, step, snapshots)]
                chosen, spoken = play(assistant, events, moment(index, step["time"]), say)
                menu.take(chosen, number)
                due = {action["id"] for action in step["groundtruth"]["actions"]}
                count.update(right=len(chosen & due), false=len(chosen - due), missed=len(due - chosen), spoken=spoken)
                if chosen != due:
                    say(f"    WRONG: missed {sorted(due - chosen)}, false {sorted(chosen - due)}")
            days.append(count)
    return days


def summary(days: list[Counter]) -> str:
    right, false, missed, spoken = (sum(day[key] for day in days) for key in ("right", "false", "missed", "spoken"))
    return (
        f"Set-F1 {200 * right / (2 * right + false + missed):.1f} ({right} right, {false} false, {missed} missed); "
        f"{200 * right / (2 * right + false + missed + spoken):.1f} if the {spoken} off the menu count as false"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--system", choices=SYSTEMS, default="default")
    parser.add_argument("--open-days", action="store_true", help="run Monday to Wednesday only, and explain each step")
    options = parser.parse_args()
    week = json.loads((options.folder / "synthetic_week_v9.json").read_text(encoding="utf-8"))
    week["days"] = week["days"][:OPEN_DAYS] if options.open_days else week["days"]
    days = run_week(week, options.system, Models(Settings().models), options.open_days)
    print(f"Monday to Wednesday: {summary(days[:OPEN_DAYS])}")
    if not options.open_days:
        print(f"Thursday to Sunday:  {summary(days[OPEN_DAYS:])}\nThe week:            {summary(days)}")


if __name__ == "__main__":
    main()
