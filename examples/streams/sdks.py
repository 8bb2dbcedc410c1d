"""Each provider's SDK, pointed at scathe's server. A `checked` function looks for the end mark, and passes.

Each imports its own SDK, so that you need only the one that you use.
"""

from typing import Any

MODEL = "made-up"
KEY = "none"
MESSAGES: Any = [{"role": "user", "content": "The total?"}]


def require_end(is_seen: object) -> None:
    if not is_seen:
        raise ConnectionError("the stream ended early")


def chat_choices(url: str) -> list[Any]:
    from openai import OpenAI

    with OpenAI(base_url=url, api_key=KEY) as client:
        chunks = client.chat.completions.create(model=MODEL, messages=MESSAGES, stream=True)
        return [choice for chunk in chunks for choice in chunk.choices]


def openai_chat(url: str) -> str:
    return "".join(choice.delta.content or "" for choice in chat_choices(url))


def openai_chat_checked(url: str) -> str:
    choices = chat_choices(url)
    require_end(any(choice.finish_reason for choice in choices))
    return "".join(choice.delta.content or "" for choice in choices)


def response_events(url: str) -> list[Any]:
    from openai import OpenAI

    with OpenAI(base_url=url, api_key=KEY) as client:
        return list(client.responses.create(model=MODEL, input="The total?", stream=True))


def openai_responses(url: str) -> str:
    return "".join(event.delta for event in response_events(url) if event.type.endswith("output_text.delta"))


def openai_responses_checked(url: str) -> str:
    events = response_events(url)
    require_end(any(event.type == "response.completed" for event in events))
    return "".join(event.delta for event in events if event.type.endswith("output_text.delta"))


def message_events(url: str) -> list[Any]:
    from anthropic import Anthropic

    with Anthropic(base_url=url, api_key=KEY) as client:
        return list(client.messages.create(model=MODEL, messages=MESSAGES, max_tokens=99, stream=True))


def anthropic(url: str) -> str:
    return "".join(event.delta.text for event in message_events(url) if event.type == "content_block_delta")


def anthropic_checked(url: str) -> str:
    events = message_events(url)
    require_end(any(event.type == "message_stop" for event in events))
    return "".join(event.delta.text for event in events if event.type == "content_block_delta")


def gemini_chunks(url: str) -> list[Any]:
    from google.genai import Client

    with Client(api_key=KEY, http_options={"base_url": url}) as client:
        return list(client.models.generate_content_stream(model=MODEL, contents="The total?"))


def gemini(url: str) -> str:
    return "".join(chunk.text or "" for chunk in gemini_chunks(url))


def gemini_checked(url: str) -> str:
    chunks = gemini_chunks(url)
    require_end(any(candidate.finish_reason for chunk in chunks for candidate in chunk.candidates or []))
    return "".join(chunk.text or "" for chunk in chunks)


def ollama_parts(url: str) -> list[Any]:
    from ollama import Client

    return list(Client(host=url).chat(model=MODEL, messages=MESSAGES, stream=True))


def ollama(url: str) -> str:
    return "".join(part.message.content for part in ollama_parts(url))


def ollama_checked(url: str) -> str:
    parts = ollama_parts(url)
    require_end(any(part.done for part in parts))
    return "".join(part.message.content for part in parts)
