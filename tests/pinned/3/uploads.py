def check(data: bytes) -> tuple[bool, str]:
    return (True, "") if data.startswith(b"\x89PNG") else (False, "no PNG")
