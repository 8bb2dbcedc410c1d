"""Takes each constraint from seeded schemas in turn, and asks jsonschema whether a fault gets through.

python weakened.py SCATHE FIRST_SEED LAST_SEED

It leaves the last schema and its response in schema.json and outputs.jsonl.
"""

import copy
import json
import random
import shutil
import subprocess
import sys

import jsonschema

DRAFT_7 = "http://json-schema.org/draft-07/schema#"
DRAFT_2020 = "https://json-schema.org/draft/2020-12/schema"
MISSING = object()


class Generator:
    """Each method gives a schema and a valid value. No constraint in a schema is implied by the others."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.is_new = seed % 2 == 0
        self.definitions = {}

    def document(self):
        schema, value = self.record(2, width=4)
        schema["$schema"] = DRAFT_2020 if self.is_new else DRAFT_7
        schema["$defs" if self.is_new else "definitions"] = self.definitions
        return schema, value

    def any(self, depth):
        leaves = [self.number, self.text, self.choice, self.negation]
        inner = [self.record, self.mapping, self.items, self.pair, self.counted, self.tagged, self.nullable]
        inner += [self.conditional, self.dependent, self.composed, self.overlapping, self.tree]
        schema, value = self.random.choice(inner if depth > 0 and self.often() else leaves)(depth - 1)
        return (self.define(schema) if self.random.random() < 0.3 else schema), value

    def often(self):
        return self.random.random() < 0.7

    def define(self, schema):
        name = f"d{len(self.definitions)}"
        self.definitions[name] = schema
        if self.is_new and isinstance(schema, dict) and self.often():
            schema["$anchor"] = name
            return {"$ref": f"#{name}"}
        return {"$ref": f"#/{'$defs' if self.is_new else 'definitions'}/{name}"}

    def some(self, always, **maybe):
        return {**always, **{keyword: setting for keyword, setting in maybe.items() if self.often()}}

    def number(self, _depth):
        step = self.random.choice([5, 3, 0.25])
        low = self.random.randint(-20, 20) * step
        bounds = {self.random.choice(["minimum", "exclusiveMinimum"]): low}
        bounds[self.random.choice(["maximum", "exclusiveMaximum"])] = low + 8 * step
        kind = "number" if step < 1 else "integer"
        return self.some({"type": kind}, multipleOf=step, **bounds), low + 2 * step

    def text(self, _depth):
        keywords, value = self.random.choice(
            [
                ({"pattern": r"^[A-Z]{2,}-\d+$", "minLength": 6, "maxLength": 9}, "AB-1234"),
                ({"pattern": "^(usr|org)_[a-z0-9]+$", "maxLength": 12}, "org_k7"),
                ({"pattern": r"^\d{5}(-\d{4})?$"}, "10115"),
                ({"minLength": 3, "maxLength": 40}, "Café del Puerto"),
                ({"format": "email", "pattern": r"\.org$", "maxLength": 30}, "ana@example.org"),
                ({"format": "date", "pattern": "^20"}, "2031-02-28"),
                ({"format": "ipv4"}, "192.0.2.7"),
            ]
        )
        return self.some({"type": "string"}, **keywords), value

    def choice(self, _depth):
        values = self.random.choice([["low", "high"], [1, 2, 3], [True], [None, "none"], [[1], {"a": 1}]])
        return ({"enum": values} if self.often() else {"const": values[0]}), values[0]

    def negation(self, _depth):
        forbidden = self.random.choice([{"const": "n/a"}, {"pattern": "^TODO"}, {"maxLength": 1}])
        return {"type": "string", "not": {"type": "string", **forbidden}}, "done"

    def record(self, depth, width=2):
        schema = self.some({"type": "object", "properties": {}, "required": []}, additionalProperties=False)
        value = {}
        for key in self.random.sample(["id", "a/b", "unit price", "größe", "tags", "0"], width):
            schema["properties"][key], member = self.any(depth)
            is_required = not value or self.random.random() < 0.4
            schema["required"] += [key] * is_required
            if is_required or self.random.random() < 0.5:
                value[key] = member
        return schema, value

    def mapping(self, depth):
        rest, member = self.any(depth)
        schema = self.some(
            {"type": "object", "additionalProperties": rest},
            patternProperties={"^x_": self.number(0)[0]},
            propertyNames={"pattern": "^[a-z_]+$", "maxLength": 12},
            minProperties=1,
            maxProperties=3,
        )
        return schema, {"north": member}

    def items(self, depth):
        item, value = self.any(depth)
        schema = self.some({"type": "array", "items": item}, minItems=1, maxItems=4)
        return schema, [value] * self.random.randint(schema.get("minItems", 0), 4)

    def pair(self, depth):
        leading = [self.any(depth) for _ in range(2)]
        first, rest = ("prefixItems", "items") if self.is_new else ("items", "additionalItems")
        rest = "unevaluatedItems" if self.is_new and self.often() else rest
        schema = {"type": "array", first: [item for item, _ in leading]}
        schema[rest] = self.random.choice([False, {"type": "boolean"}])
        return schema, [value for _, value in leading][: self.random.randint(1, 2)]

    def counted(self, _depth):
        schema = {"type": "array", "items": {"type": "integer"}, "contains": {"minimum": 10, "multipleOf": 2}}
        counts = {"minContains": 2, "maxContains": 3} if self.is_new else {}
        return self.some(schema, uniqueItems=True, maxItems=6, **counts), [1, 12, 14]

    def tagged(self, depth):
        branches = []
        for tag in ["card", "cash", "bank"]:
            detail, value = self.any(min(depth, 0))
            properties = {"kind": {"const": tag}, tag: detail}
            branch = {"type": "object", "properties": properties, "required": ["kind", tag]}
            branches.append(self.define(branch) if self.often() else branch)
        return {self.random.choice(["oneOf", "anyOf"]): branches}, {"kind": "bank", "bank": value}

    def nullable(self, depth):
        schema, value = self.random.choice([self.text, self.number, self.record, self.items])(depth)
        if self.often():
            schema = {"anyOf": [schema, {"type": "null"}]}
        else:
            schema["type"] = [schema["type"], "null"]
        return schema, self.random.choice([value, None])

    def conditional(self, depth):
        cases = {"paid": self.any(depth), "open": self.any(depth)}
        schema = {"type": "object", "properties": {"state": {"enum": [*cases]}}, "required": ["state"]}
        schema["if"] = {"properties": {"state": {"const": "paid"}}, "required": ["state"]}
        for keyword, state in [("then", "paid"), ("else", "open")]:
            schema[keyword] = {"properties": {state: cases[state][0]}, "required": [state]}
        state = self.random.choice([*cases])
        return schema, {"state": state, state: cases[state][1]}

    def dependent(self, depth):
        keys = {"card": ["expiry", "holder"]}
        schemas = {"gift": {"properties": {"note": self.any(depth)[0]}, "required": ["note"]}}
        if self.is_new:
            return {"type": "object", "dependentRequired": keys, "dependentSchemas": schemas}, {}
        return {"type": "object", "dependencies": {**keys, **schemas}}, {"card": 1, "expiry": 2, "holder": 3}

    def composed(self, depth):
        parts = {key: self.any(depth) for key in ["base", "own"]}
        branches = [{"properties": {key: schema}, "required": [key]} for key, (schema, _) in parts.items()]
        schema = {"type": "object", "allOf": [self.define(branches[0]), branches[1]]}
        closed = {"unevaluatedProperties": False} if self.is_new else {}
        return self.some(schema, **closed), {key: value for key, (_, value) in parts.items()}

    def overlapping(self, _depth):
        return {"oneOf": [{"type": "object", "required": [key]} for key in ["email", "phone"]]}, {
            "phone": "1"
        }

    def tree(self, _depth):
        label, value = self.text(0)
        node = {"type": "object", "required": ["label"]}
        reference = self.define(node)
        node["properties"] = {"label": label, "children": {"type": "array", "items": dict(reference)}}
        return dict(reference), {"label": value}


def constraints(node, root, path=(), seen=None):
    """Yields the path of each thing that a validator could forget, and what it would have in its place."""
    seen = set() if seen is None else seen
    for keyword, setting in node.items() if isinstance(node, dict) else []:
        here = (*path, keyword)
        if keyword in ("$schema", "$anchor", "$id", "$dynamicAnchor", "$defs", "definitions", "if"):
            continue
        if keyword == "$ref" and setting not in seen:
            seen.add(setting)
            target = ("$defs" if "$defs" in root else "definitions", setting.split("/")[-1].lstrip("#"))
            yield from constraints(root[target[0]][target[1]], root, target, seen)
        if keyword == "required":
            yield from ((here, [key for key in setting if key != gone]) for gone in setting)
        elif keyword in (
            "properties",
            "patternProperties",
            "dependentSchemas",
            "dependentRequired",
            "dependencies",
        ):
            for key, child in setting.items():
                if isinstance(child, list):
                    yield from (((*here, key), [one for one in child if one != gone]) for gone in child)
                else:
                    yield from constraints(child, root, (*here, key), seen)
        elif keyword in ("allOf", "anyOf", "oneOf", "prefixItems", "items") and isinstance(setting, list):
            for index, child in enumerate(setting):
                yield from constraints(child, root, (*here, index), seen)
        else:
            yield here, MISSING
            if keyword not in ("not", "const", "enum"):
                yield from constraints(setting, root, here, seen)


def weakened(schema, path, replacement):
    schema = parent = copy.deepcopy(schema)
    for step in path[:-1]:
        parent = parent[step]
    if replacement is MISSING:
        del parent[path[-1]]
    else:
        parent[path[-1]] = replacement
    return schema


def validator(schema):
    draft = jsonschema.validators.validator_for(schema)
    return draft(schema, format_checker=draft.FORMAT_CHECKER)


def parse(text):
    def refuse(what):
        raise json.JSONDecodeError(what, text, 0)

    def unique(pairs):
        return dict(pairs) if len(dict(pairs)) == len(pairs) else refuse("duplicate key")

    return json.loads(text, parse_constant=refuse, object_pairs_hook=unique)


def check(path):
    """The validator behind --python."""
    with open(__file__.replace("weakened.py", "used.json")) as file:
        schema = json.load(file)
    with open(path, encoding="utf-8") as file:
        validator(schema).validate(parse(file.read()))


def planted(scathe, schema, value):
    """Yields the id, the lane and the value of each variant that is JSON."""
    with open("schema.json", "w") as file:
        json.dump(schema, file)
    with open("outputs.jsonl", "w") as file:
        print(json.dumps(value), file=file)
    shutil.rmtree("plan", ignore_errors=True)
    command = [scathe, "prepare", "mutate", "outputs.jsonl", "--schema", "schema.json", "--out", "plan"]
    command += ["--", "true"]
    subprocess.run(command, check=True, capture_output=True)
    record = json.loads(
        subprocess.check_output(["zstd", "-dc", "plan/inputs/corpus.jsonl.zst"]).splitlines()[1]
    )
    assert record["cases"], record
    for case in record["cases"]:
        text = record["text"].encode()
        for edit in reversed(case["edits"]):
            text = text[: edit["at"]] + edit["insert"].encode() + text[edit["at"] + edit["remove"] :]
        try:
            yield case["operator"] + case.get("pointer", ""), case["lane"], parse(text.decode())
        except json.JSONDecodeError:
            assert case["lane"] == "schema", case


def problems(scathe, schema, value, forgotten):
    whole = validator(schema)
    whole.validate(value)
    variants = list(planted(scathe, schema, value))
    faults = [variant for _, lane, variant in variants if lane == "schema"]
    for name, lane, variant in variants:
        if lane in ("schema", "control") and whole.is_valid(variant) != (lane == "control"):
            yield f"jsonschema disagrees about {name} in the {lane} lane: {json.dumps(variant)}"
    for path, replacement in constraints(schema, schema):
        forgotten.append(path[-1])
        weak = validator(weakened(schema, path, replacement))
        # Only a fault that changed this member can get through, and asking about all takes long.
        likely = [fault for fault in faults if path[0] != "properties" or differs(fault, value, path[1])]
        # With less in one branch of a oneOf, the untouched value may match two, and its rejection shows that.
        if weak.is_valid(value) and not any(map(weak.is_valid, likely)):
            yield f"no fault shows {'/'.join(map(str, path))} to be gone"


def differs(fault, value, key):
    return isinstance(fault, dict) and repr(fault.get(key, MISSING)) != repr(value.get(key, MISSING))


if __name__ == "__main__":
    forgotten = []
    found = []
    for seed in range(int(sys.argv[2]), int(sys.argv[3]) + 1):
        found += [
            f"seed {seed}: {one}" for one in problems(sys.argv[1], *Generator(seed).document(), forgotten)
        ]
    print(json.dumps({"weakened": len(forgotten), "keywords": sorted(set(map(str, forgotten)))}))
    sys.exit("\n".join(found) or None)
