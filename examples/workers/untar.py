"""A reader as a function: scathe audit FILE.tar --python examples/workers/untar.py:read"""

import tarfile


def read(path: str) -> dict[str, str]:
    """Returns each member's text. Any exception counts as a refusal."""
    with tarfile.open(path, "r:") as archive:
        members = {member.name: archive.extractfile(member) for member in archive}
        return {name: content.read().decode() for name, content in members.items() if content}
