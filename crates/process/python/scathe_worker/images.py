"""Readers for Pillow's images."""

from __future__ import annotations

from typing import Any

from .errors import reading
from .tree import Tagged, to_json
from .walk import Walk, known_base

# What decides how the frames of an animation are shown.
FRAME_INFO = ("duration", "loop", "transparency")


def can_seek(image: Any) -> bool:
    """Whether other frames can be read. An image that has left its `with` block holds only one."""
    source = vars(image).get("_fp")
    if source is None:
        return True
    return type(source).__name__ != "DeferredError" and not getattr(source, "closed", False)


def frame(image: Any) -> list[bytes]:
    with reading():
        image.load()
    return [f"image {image.mode} {image.size} {image.getpalette()}\n".encode(), image.tobytes()]


def frames(walk: Walk, image: Any) -> list[bytes]:
    if getattr(image, "filename", None):
        # Unlike `close`, this keeps the pixels, which the function may have cached.
        walk.closers.append(lambda: image.__exit__(None, None, None))
    with reading():
        count = getattr(image, "n_frames", 1) if can_seek(image) else 1
    if count <= 1:
        return frame(image)
    position = image.tell()
    parts = [f"{count} frames, at frame {position}\n".encode()]
    # Most formats number their frames from 0, and Photoshop's from 1.
    first = getattr(image, "_min_frame", 0)
    for index in range(first, first + count):
        with reading():
            image.seek(index)
        parts += frame(image)
        info = {name: image.info[name] for name in FRAME_INFO if name in image.info}
        parts.append(f"\n{to_json(walk.read(info, '.info'))}\n".encode())
    if len(walk.steps) > 1:  # Whatever yielded the image may go on from where it was.
        with reading():
            image.seek(position)
    return parts


def read_image(walk: Walk, image: Any) -> Any:
    return Tagged("PIL.Image.Image", b"".join(frames(walk, image)))


def own_form(walk: Walk, value: Any) -> tuple[Any, list[bytes] | None]:
    """Returns the value, and its bytes if it is an image."""
    return value, frames(walk, value) if known_base(value)[1] is read_image else None


READERS = {
    "PIL.IFDRational": lambda walk, value: Tagged("rational", [value.numerator, value.denominator]),
    "PIL.Image": read_image,
}
