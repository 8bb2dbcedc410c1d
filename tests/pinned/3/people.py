import json


def parse(text: str) -> dict[str, object]:
    person = json.loads(text)
    if not isinstance(person, dict) or not isinstance(person.get("name"), str):
        raise ValueError("no name")
    return {"name": person["name"], "age": person.get("age", 18)}
