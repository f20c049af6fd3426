import json
from dataclasses import asdict

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from properties import LONG_RUN, damaged, read_or_refuse, saved, seeded, sentences

from egocue.core.errors import InputError
from egocue.core.procedures import Caution, Procedure, Step
from egocue.perception.procedure_files import read_procedures

IDS = ["boil", "0", "01", "1.10", "no", "null", "~", "a b", "é: x"]


@st.composite
def procedures(draw):
    ids = draw(st.lists(st.sampled_from(IDS), min_size=1, max_size=4, unique=True))
    steps = [
        Step(
            key,
            draw(sentences()),
            tuple(need for need in ids[:at] if draw(st.booleans())),
            *draw(st.sampled_from([("", "", False), ("Sam", "", True), ("", "it steams", False)])),
        )
        for at, key in enumerate(ids)
    ]
    warning = Caution("Hold the lid", draw(st.sampled_from(["", *ids])), draw(st.sampled_from(["", "it is old"])))
    rest = draw(st.sampled_from([("", (), ()), ("it is cold", ("in a hurry", "no"), (warning,))]))
    return Procedure("Mint tea", tuple(draw(st.permutations(steps))), *rest)


def as_record(procedure, empty):
    """Fields that hold nothing are kept as they are, made null, or left out."""

    def without_empty(fields):
        if empty == "null":
            return {name: value or None for name, value in fields.items()}
        return {name: value for name, value in fields.items() if value or empty == "kept"}

    return json.loads(json.dumps(asdict(procedure)), object_hook=without_empty)


def dumped(record, data):
    form = data.draw(st.sampled_from(["json", "block", "mixed", "flow"]))
    record = [record] if data.draw(st.booleans()) else record
    if form == "json":
        return data.draw(st.sampled_from(["a.json", "a.txt"])), json.dumps(record, indent=1, ensure_ascii=False)
    flow = {"block": False, "mixed": None, "flow": True}[form]
    text = yaml.safe_dump(record, default_flow_style=flow, sort_keys=data.draw(st.booleans()), allow_unicode=True)
    return "a.yaml" if flow else data.draw(st.sampled_from(["a.yml", "a.txt"])), text


@seeded(80)
@given(procedures(), st.sampled_from(["kept", "null", "left out"]), st.data())
def test_json_and_yaml_read_back(tmp_path, procedure, empty, data):
    name, text = dumped(as_record(procedure, empty), data)
    (tmp_path / name).write_bytes(data.draw(saved(text)))
    assert read_procedures(tmp_path / name) == [procedure]


@seeded(60)
@given(st.lists(st.sets(st.integers(0, 4), max_size=2), min_size=1, max_size=5))
def test_a_graph_is_taken_only_if_its_steps_can_all_be_done(tmp_path, needs):
    done = []
    while ready := [step for step, before in enumerate(needs) if step not in done and before <= set(done)]:
        done.append(ready[0])
    steps = [{"id": step, "text": "Stir", "needs": sorted(before)} for step, before in enumerate(needs)]
    (tmp_path / "a.json").write_text(json.dumps({"steps": steps}))
    if len(done) == len(needs):
        assert [int(step.id) for step in read_procedures(tmp_path / "a.json")[0].in_order] == done
    else:
        with pytest.raises(InputError, match=r"cycle|unknown prerequisite"):
            read_procedures(tmp_path / "a.json")


@seeded(120)
@given(st.lists(st.tuples(sentences(), st.booleans()), min_size=1, max_size=4), st.data())
def test_a_recipe_reads_back(tmp_path, steps, data):
    def one_of(*forms):
        return data.draw(st.sampled_from(forms))

    heading = one_of("## {}", "{}:", "**{}**", "**{}:**", "__{}__", "{}\n------", "{}")
    item = one_of("{n}. {}", "{n}) {}", "1. {}", "Step {n}: {}", "**{n}.** {}", "### Step {n}\n{}", "- {}", "- [ ] {}")
    stress, wraps = one_of("{}", "**{}**", "*{}*", "_{}_", "`{}`", "[{}](a.html)"), data.draw(st.booleans())
    lines = [one_of("# Mint tea", "Mint tea", "Title: Mint tea", "**Mint tea**"), "When: it is cold"]
    for aside in one_of([], ["Ingredients"], ["INGREDIENTS (serves 2)", "Equipment"]):
        lines += [heading.format(aside), one_of("- water\n- mint", "1. water\n2. mint", "250 ml water")]
    lines.append(heading.format(one_of("Method", "Directions", "Preparation")))
    for number, (text, optional) in enumerate(steps, 1):
        verb, *rest = text.split(" ", 1)
        words = ("\n   and " if wraps else " and ").join([stress.format(verb), *rest])
        lines.append(
            item.format(one_of("Optional: {}", "{} (optional)").format(words) if optional else words, n=number)
        )
    lines += ["Warning: it is hot", *one_of([], [heading.format("Notes"), "1. Enjoy it\n- Or not"])]
    (tmp_path / "a.md").write_bytes(data.draw(saved(one_of("\n", "\n\n").join(lines))))
    chain = tuple(
        Step(str(at + 1), text.replace(" ", " and ", 1), (str(at),) if at else (), optional=optional)
        for at, (text, optional) in enumerate(steps)
    )
    warning = Caution("it is hot", str(len(steps)))
    assert read_procedures(tmp_path / "a.md") == [Procedure("Mint tea", chain, "it is cold", (), (warning,))]


RECORD = {
    "name": "Tea",
    "unless": ["it is late"],
    "steps": [{"id": "a", "text": "Boil", "optional": True}, {"id": "b", "text": "Pour", "needs": ["a"]}],
    "warnings": [{"text": "Hot", "step": "b", "runs": 2}],
    "support": [{"need": "a", "step": "b", "runs": 2, "of": 3, "confidence": 0.9}],
}
RECIPE = "# Tea\nIngredients:\n- water\n\n1. Boil [it](a.html)\n2. Meanwhile, get a mug (optional)\nWarning: hot"
SAMPLES = [json.dumps(RECORD), yaml.safe_dump(RECORD), yaml.safe_dump(RECORD, default_style='"'), RECIPE]
VALUES = st.recursive(
    st.sampled_from([None, True, 0, -1, 1e999, "", " ", "a", "b", "\0"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["text", "id", "step", ""]), inner),
    max_leaves=3,
)


def assert_can_be_followed(procedures):
    for procedure in procedures or []:
        assert procedure.name and all(step.id and step.text for step in procedure.steps)
        assert sorted(step.id for step in procedure.in_order) == sorted(step.id for step in procedure.steps)


@seeded(150)
@given(damaged(SAMPLES), st.sampled_from(["a.txt", "a.yaml"]))
def test_anything_is_read_or_refused(tmp_path, content, name):
    assert_can_be_followed(read_or_refuse(read_procedures, tmp_path / name, content))


@seeded(100)
@given(VALUES, st.sampled_from(["a.json", "a.yaml"]), st.data())
def test_any_value_in_any_field_is_read_or_refused(tmp_path, value, name, data):
    record = json.loads(json.dumps(RECORD))
    part = data.draw(st.sampled_from([record, *record["steps"], *record["warnings"], *record["support"]]))
    part[data.draw(st.sampled_from([*part, "when", "actor"]))] = value
    assert_can_be_followed(read_or_refuse(read_procedures, tmp_path / name, json.dumps(record).encode()))


@pytest.mark.parametrize("run", [" ", "\n", "#", "# ", ":", "*", "*a ", "_", "[", "[a](", "1", "\n#", "\nsteps:"])
def test_a_long_run_takes_no_time(tmp_path, run):
    for before in ("steps:\n", "1. a") if "\n" in run else ("", "# a", "1. a", "Step 1", "When:"):
        content = f"{before}{run * (LONG_RUN // 2 // len(run))}!\n1. Boil".encode()
        read_or_refuse(read_procedures, tmp_path / "a.txt", content)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("tea.yaml", "name: null\nsteps:\n- {text: Gently boil, optional: ~, actor: NULL}"),
        ("tea.txt", "steps:\n- actor: ''\n  text: Gently boil"),
        ("tea.md", "**Ingredients**\n- water\n\n**Method**\n- Gently boil"),
        ("tea.md", "Ingredients (serves 2):\n- water\n\nPreparation\n- Gently boil"),
        ("tea.md", "1. *Gently* boil"),
    ],
)
def test_forms_that_are_easily_misread(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert read_procedures(tmp_path / name) == [Procedure("tea", (Step("1", "Gently boil"),))]


def test_stars_and_underscores_that_are_no_stress_stay(tmp_path):
    (tmp_path / "a.md").write_text("1. Cut 2 * 3 * 4 cm or 2*3*4 cm, as in my_own_notes")
    assert read_procedures(tmp_path / "a.md")[0].steps[0].text == "Cut 2 * 3 * 4 cm or 2*3*4 cm, as in my_own_notes"


def test_an_escape_for_no_character_is_refused(tmp_path):
    (tmp_path / "a.yaml").write_text('steps: ["\\U99999999"]')
    with pytest.raises(InputError, match="not valid YAML"):
        read_procedures(tmp_path / "a.yaml")
