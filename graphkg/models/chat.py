"""Getting answers from a language model, once each: an endpoint or a local model, behind a cache."""

import functools
import hashlib
import json
import os
import re
import sqlite3
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from graphkg.errors import GraphkgError, needs_extra
from graphkg.progress import bar, note

_ANSWER_TOKENS = 12
_REASONING_TOKENS = 2048  # models that refuse max_tokens think before they answer
_RETRIES = 8


class Request(NamedTuple):
    prompt: str
    seed: int


Keep = Callable[[Request, str], None]


class Endpoint:
    """Any OpenAI-compatible server. The key is read from OPENAI_API_KEY and never stored."""

    def __init__(self, url: str, model: str, temperature: float, concurrency: int) -> None:
        with needs_extra("An endpoint"):
            import openai

        self._key = os.environ.get("OPENAI_API_KEY") or "none"
        # The client backs off on rate limits and server errors, obeying Retry-After.
        self._client = openai.OpenAI(base_url=url, api_key=self._key, max_retries=_RETRIES, timeout=120)
        self._url, self._model, self._concurrency = url, model, concurrency
        self._options = {"max_tokens": _ANSWER_TOKENS, "temperature": temperature}
        self._refused: frozenset[str] = frozenset()

    def _ask(self, request: Request) -> str:
        import openai

        while True:
            options: dict[str, Any] = self._options | {"seed": request.seed}
            if "max_tokens" in self._refused:
                options["max_completion_tokens"] = _REASONING_TOKENS
            options = {name: value for name, value in options.items() if name not in self._refused}
            try:
                messages: Any = [{"role": "user", "content": request.prompt}]
                reply = self._client.chat.completions.create(model=self._model, messages=messages, **options)
            except openai.OpenAIError as error:
                named = {name for name in options if re.search(rf"\b{name}\b", str(error))}
                if getattr(error, "status_code", 0) not in (400, 422) or not named:
                    said = str(error).replace(self._key, "***") if len(self._key) > 4 else str(error)
                    raise GraphkgError(
                        f"{self._url} failed: {said[:300]}. Answers so far are kept."
                    ) from None
                self._refused |= named
                continue
            if not getattr(reply, "choices", None):
                raise GraphkgError(f"{self._url} did not answer as an OpenAI-compatible server does.")
            return reply.choices[0].message.content or ""

    def answer(self, requests: Sequence[Request], keep: Keep) -> None:
        # The first goes alone, to learn which parameters the server refuses.
        keep(requests[0], self._ask(requests[0]))
        pool = ThreadPoolExecutor(self._concurrency)
        try:
            list(pool.map(lambda request: keep(request, self._ask(request)), requests[1:]))
        finally:
            pool.shutdown(cancel_futures=True)


class LocalModel:
    """A causal model run by transformers, on a GPU if there is one."""

    def __init__(self, name: str, temperature: float, batch: int) -> None:
        with needs_extra("A local language model"):
            import transformers

            from graphkg.models import encoders
            from graphkg.models.neural import best_device

        source, device = encoders.located(name), best_device()
        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(source, padding_side="left")
            precision = "auto" if device.type == "cuda" else "float32"
            self._model = transformers.AutoModelForCausalLM.from_pretrained(source, dtype=precision).to(
                device
            )
        except (OSError, ValueError) as error:
            raise encoders.unavailable(name, error) from error
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token
        self._sampling = (
            {"do_sample": True, "temperature": temperature} if temperature else {"do_sample": False}
        )
        self._batch = batch

    def answer(self, requests: Sequence[Request], keep: Keep) -> None:
        import torch

        tokenizer, ordered = (self._tokenizer, sorted(requests, key=lambda request: len(request.prompt)))
        for start in range(0, len(ordered), self._batch):
            batch = ordered[start : start + self._batch]
            # The examples make the prompt one to be continued, so no chat template is applied.
            inputs = tokenizer([r.prompt for r in batch], padding=True, return_tensors="pt").to(
                self._model.device
            )
            length = inputs["input_ids"].shape[1]
            if length + _ANSWER_TOKENS > getattr(self._model.config, "max_position_embeddings", float("inf")):
                raise GraphkgError(f"A prompt of {length} tokens is too long for this model.")
            torch.manual_seed(batch[0].seed)
            tokens = self._model.generate(
                **inputs,
                max_new_tokens=_ANSWER_TOKENS // 2,
                pad_token_id=tokenizer.pad_token_id,
                **self._sampling,
            )
            for request, text in zip(
                batch, tokenizer.batch_decode(tokens[:, length:], skip_special_tokens=True), strict=True
            ):
                keep(request, text.strip().partition("\n")[0])


class Answers:
    """Each answer is stored as it arrives, so nothing is asked, or paid for, twice."""

    def __init__(
        self, cache: Path, backend: Callable[[], Endpoint | LocalModel], where: str, budget: int
    ) -> None:
        self.cache, self.budget = cache, budget
        self._backend, self._where = functools.cache(backend), where

    def of(self, requests: Sequence[Request]) -> list[str]:
        keys = {request: hashlib.sha256(json.dumps(request).encode()).hexdigest() for request in requests}
        with closing(sqlite3.connect(self.cache, isolation_level=None, check_same_thread=False)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, answer TEXT)")
            known = dict(database.execute("SELECT key, answer FROM answers"))
            if missing := [request for request, key in keys.items() if key not in known]:
                if len(missing) > self.budget:
                    raise GraphkgError(
                        f"This needs {len(missing):,} requests and the budget has {self.budget:,} left. "
                        "Ask for less, or raise it with GRAPHKG_LLM_BUDGET."
                    )
                note(
                    f"Sending {len(missing):,} requests to {self._where} "
                    f"({len(keys) - len(missing):,} cached)."
                )
                self.budget -= len(missing)
                lock = threading.Lock()
                with bar("Asking", len(missing)) as advance:

                    def keep(request: Request, answer: str) -> None:
                        with lock:
                            known[keys[request]] = answer
                            database.execute(
                                "INSERT OR REPLACE INTO answers VALUES (?, ?)", (keys[request], answer)
                            )
                            advance(1)

                    self._backend().answer(missing, keep)
        return [known[keys[request]] for request in requests]
