import json

import pytest
import yaml
from support import COFFEE

from egocue import EgocueError
from egocue.perception.procedure_files import read_procedures

TEA = ["Boil 1.5 litres of water.", "Put a bag in the café's mug.", "Pour the water into the mug."]


@pytest.fixture
def read(tmp_path):
    def read_one(text, name="mint_tea.txt", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        [procedure] = read_procedures(tmp_path / name)
        return procedure

    return read_one


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_and_yaml_agree_however_they_are_saved(read, encoding):
    forms = {"a.json": json.dumps(COFFEE, indent=2), "a.YML": yaml.safe_dump(COFFEE), "a.txt": yaml.safe_dump(COFFEE)}
    [procedure] = {read(text.replace("\n", "\r\n"), name, encoding) for name, text in forms.items()}
    assert (procedure.name, procedure.unless) == ("Pour-over coffee", ("using instant coffee",))
    assert procedure.edges == [("filter", "grounds"), ("grind", "grounds"), ("boil", "pour"), ("grounds", "pour")]


def test_yaml_ids_stay_text(read):
    text = "steps:\n- {id: no, text: Stop}\n- {id: 1.10, text: Go, needs: no}\n- {id: 1.1, text: On, needs: [1.10]}"
    assert read(text, "a.yaml").edges == [("no", "1.10"), ("1.10", "1.1")]


@pytest.mark.parametrize(
    "recipe",
    [
        "1. {0}\n2. {1}\n3. {2}",
        "Mint tea\n========\n\n1) {0}\n\n2) {1}\n\n3) {2}\n\nEnjoy!",
        "# Mint tea\n## Ingredients\n1. water\n2. a tea bag\n## Method\n1. {0}\n1. **{1}**\n1. {2}\n## Notes\n1. Hot",
        "Title: Mint tea\nYou will need:\n- water\nSteps:\nStep 1: {0}\nSTEP 2 - {1}\nStep 3\n\n{2}",
        "1. Boil\n   1.5 litres of water.\n2.\t{1}\n3.{2}",
        "- [ ] {0}\n- [x] {1}\n* {2}",
        "### Step 1\n{0}\n### Step 2\n{1}\n### Step 3\n{2}",
        "# Mint tea\n\nIngredients:\n- 2 bags\n- 250 ml water\n\n1. {0}\n2. {1}\n3. {2}\nNotes:\nMind:\n- It is hot",
        "Ingredients\n1. water\n2. a tea bag\n\n1. {0}\n2. {1}\n3. {2}",
        "You will need:\nwater, a tea bag\n### Step 1\n{0}\n### Step 2\n{1}\n### Step 3\n{2}",
        "## Ingredients\n### For the pot\n- water\n## Method\n- {0}\n### For the mug\n- {1}\n- {2}",
        "Ingredients:\nFor the pot:\n- water\nFor the mug:\n- a tea bag\n\n1. {0}\n2. {1}\n3. {2}",
    ],
)
def test_a_recipe_is_a_chain(read, recipe):
    procedure = read(recipe.format(*TEA), encoding="cp1252")
    assert (procedure.name.lower(), [step.text for step in procedure.steps]) == ("mint tea", TEA)
    assert procedure.edges == [("1", "2"), ("2", "3")]


def test_numbered_ingredients_after_a_line_of_text_are_no_steps(read):
    procedure = read("Tea\n\nIngredients\nServes two\n1. water\n2. a bag\n\n1. Boil it\n2. Pour\n\nNotes\n1. Enjoy")
    assert [step.text for step in procedure.steps] == ["Boil it", "Pour"]


def test_a_recipe_may_have_branches_options_and_warnings(read):
    lines = ["When: it is cold", "1. Boil water", "2. Meanwhile, get a mug", "3. Add sugar (optional)", "4. Pour"]
    procedure = read("\n".join([*lines, "Warning: the mug gets hot"]))
    assert (procedure.when, procedure.warnings[0].step) == ("it is cold", "4")
    assert procedure.edges == [("1", "3"), ("2", "3"), ("3", "4")]
    assert [step.id for step in procedure.missing("4", {"2"})] == ["1"]


def steps(*rows):
    return json.dumps({"name": "x", "steps": [{"id": key, "text": f"do {key}", "needs": needs} for key, needs in rows]})


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", steps(("a", ["c"]), ("b", ["a"]), ("c", ["b"])), "cycle: 'a' needs 'c' needs 'b' needs 'a'"),
        ("a.json", steps(("a", ["a"])), "cycle: 'a' needs 'a'"),
        ("a.json", steps(("a", []), ("b", ["z"])), "unknown prerequisite: the step 'b' needs 'z'"),
        ("a.json", steps(("a", []), ("a", [])), "duplicate id 'a', in the steps \"do a\" and"),
        ("a.json", steps(), '"steps" must be a list'),
        ("a.json", steps(*((n, []) for n in range(201))), "1 to 200 steps"),
        ("a.json", '{"steps": [{"id": "a"}]}', "step 1: the text is missing"),
        ("a.json", '{"steps": [{"text": "a", "need": ["b"]}]}', 'is it "needs"'),
        ("a.json", '{"steps": ["a"], "warnings": [{"text": "Hot", "step": "z"}]}', "'z', which is no step's id"),
        ("a.json", '{"name": "x",\n"steps": [}', "not valid JSON"),
        ("a.yaml", "steps:\n  a: One\n  a: Two", "duplicate id or field 'a'"),
        ("a.yaml", "name: x\nsteps: [a\nb: c", "line 3: not valid YAML"),
        ("a.yaml", "a: &a [x, x]\nb: &b [*a, *a]\nc: [*b, *b]", "an alias may stand only for texts"),
        ("a.yaml", "[" * 5000, "not valid YAML"),
        ("a.yaml", "just words", "expected a procedure"),
        ("a.txt", "Just do it.", "found no steps"),
        ("a.txt", " \n", "empty"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(read, name, text, cause):
    with pytest.raises(EgocueError, match=f"{name}.*{cause}"):
        read(text, name)
