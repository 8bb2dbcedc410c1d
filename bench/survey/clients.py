"""The clients of `bench/transfers.py`. Each takes the URL of scathe's server."""

import asyncio
import io
from importlib import import_module as load
from pathlib import Path
from typing import Any

MODEL = "made-up"
KEY = "none"
QUESTION = "The total?"
MESSAGES = [{"role": "user", "content": QUESTION}]


def urlretrieve(url: str) -> bytes:
    return Path(load("urllib.request").urlretrieve(url, "file")[0]).read_bytes()


def urllib3(url: str) -> Any:
    reply = load("urllib3").request("GET", url)
    if reply.status != 200:
        raise OSError(reply.status)
    return reply.data


def requests(url: str) -> Any:
    reply = load("requests").get(url)
    reply.raise_for_status()
    return reply.content


def httpx(url: str) -> Any:
    return load("httpx").get(url).raise_for_status().content


def aiohttp(url: str) -> Any:
    async def fetch() -> Any:
        async with load("aiohttp").ClientSession(raise_for_status=True) as session, session.get(url) as reply:
            return await reply.read()

    return asyncio.run(fetch())


def gdown(url: str) -> bytes:
    return Path(load("gdown").download(url, "file", quiet=True, use_cookies=False)).read_bytes()


def pooch(url: str) -> bytes:
    return Path(load("pooch").retrieve(url, known_hash=None, fname="file", path=".")).read_bytes()


def huggingface_hub(url: str) -> bytes:
    """The function behind `hf_hub_download`, which itself needs headers that only a hub sends."""
    file = io.BytesIO()
    load("huggingface_hub.file_download").http_get(url, file)
    return file.getvalue()


def pandas(url: str) -> Any:
    return load("pandas").read_csv(url).to_csv()


def polars(url: str) -> Any:
    return load("polars").read_csv(url).write_csv()


def fsspec(url: str) -> Any:
    with load("fsspec").open(url) as file:
        return file.read()


def smart_open(url: str) -> Any:
    with load("smart_open").open(url, "rb") as file:
        return file.read()


def zarr(url: str) -> Any:
    return load("zarr").open_array(url, mode="r")[:].tobytes()


def litellm(url: str) -> str:
    chunks = load("litellm").completion(f"openai/{MODEL}", MESSAGES, stream=True, api_base=url, api_key=KEY)
    choices = [chunk.choices[0] for chunk in chunks]
    return "".join(choice.delta.content or "" for choice in choices) + f" [{choices[-1].finish_reason}]"


def langchain(url: str) -> str:
    model = load("langchain_openai").ChatOpenAI(model=MODEL, base_url=url, api_key=KEY)
    return "".join(chunk.content for chunk in model.stream(QUESTION))


def llama_index(url: str) -> str:
    model = load("llama_index.llms.openai").OpenAI(model="gpt-4o", api_base=url, api_key=KEY)
    return "".join(part.delta or "" for part in model.stream_complete(QUESTION))


def pydantic_ai(url: str) -> Any:
    async def ask() -> Any:
        provider = load("pydantic_ai.providers.openai").OpenAIProvider(base_url=url, api_key=KEY)
        model = load("pydantic_ai.models.openai").OpenAIChatModel(MODEL, provider=provider)
        async with load("pydantic_ai").Agent(model).run_stream(QUESTION) as result:
            return await result.get_output()

    return asyncio.run(ask())


def openai_agents(url: str) -> Any:
    async def ask() -> Any:
        agents = load("agents")
        agents.set_tracing_disabled(True)
        async with load("openai").AsyncOpenAI(base_url=url, api_key=KEY) as client:
            agent = agents.Agent(name="agent", model=agents.OpenAIChatCompletionsModel(MODEL, client))
            result = agents.Runner.run_streamed(agent, QUESTION)
            async for _ in result.stream_events():
                pass
            return result.final_output

    return asyncio.run(ask())
