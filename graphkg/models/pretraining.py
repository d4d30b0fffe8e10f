"""The biobert-tiny recipe: a new vocabulary, then masked language modelling of BERT-tiny's shape."""

import itertools
import json
import math
import shutil
import zlib
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from accelerate import Accelerator
from torch.nn.functional import cross_entropy

from graphkg.errors import GraphkgError
from graphkg.files import write_json
from graphkg.models import encoders
from graphkg.models.base import Settings
from graphkg.models.neural import adam_state, best_device, read_checkpoint, write_checkpoint
from graphkg.models.sequences import shuffled_batches
from graphkg.progress import note, track

Corpus = Callable[[], Iterator[str]]

_VOCABULARY_SAMPLE = 200_000  # documents; counting every word of millions would grow without end
_HELD_OUT_ONE_IN, _HELD_OUT_MOST = 50, 2000
_MASKED = 0.15
_SHARD = 65_536  # documents shuffled together


@dataclass(frozen=True)
class PretrainSettings(Settings):
    epochs: int = 1
    batch_size: int = 32  # for each process
    learning_rate: float = 1e-3
    vocabulary: int = 32_000
    max_tokens: int = 512
    base_tokenizer: str = "google-bert/bert-base-uncased"
    checkpoint_steps: int = 500

    positive = (*Settings.positive, "vocabulary", "max_tokens", "checkpoint_steps")


class _Tokens:
    """A tokenised corpus on disk, read a shard at a time so that memory stays flat."""

    def __init__(self, folder: Path, split: str) -> None:
        self.path = folder / f"{split}.tokens"
        self._lengths = folder / f"{split}.lengths"

    def append(self, documents: list[list[int]]) -> None:
        with self.path.open("ab") as tokens, self._lengths.open("ab") as lengths:
            np.fromiter(itertools.chain(*documents), np.int32).tofile(tokens)
            np.array([len(document) for document in documents], np.int16).tofile(lengths)

    def __len__(self) -> int:
        return self._lengths.stat().st_size // 2 if self._lengths.exists() else 0

    def batches(self, size: int, seed: list[int]) -> Iterator[Callable[[], list[np.ndarray]]]:
        """Each is read only if called, so that resuming skips quickly."""
        lengths = np.fromfile(self._lengths, np.int16)
        shards = np.split(lengths, range(_SHARD, len(lengths), _SHARD))
        offsets = np.cumsum([0, *(shard.sum(dtype=np.int64) for shard in shards)])
        for number in np.random.default_rng(seed).permutation(len(shards)).tolist():
            sizes = shards[number].astype(np.int64)
            starts = offsets[number] + np.cumsum(sizes) - sizes
            for rows in shuffled_batches(sizes, size, [*seed, number]):
                yield partial(self._read, starts[rows], sizes[rows])

    def _read(self, starts: np.ndarray, sizes: np.ndarray) -> list[np.ndarray]:
        return [
            np.fromfile(self.path, np.int32, size, offset=4 * start)
            for start, size in zip(starts, sizes, strict=True)
        ]


def _held_out(document: str) -> bool:
    return zlib.crc32(document.encode()) % _HELD_OUT_ONE_IN == 0


def _prepare(corpus: Corpus, work: Path, settings: PretrainSettings) -> None:
    base = encoders.load_tokenizer(settings.base_tokenizer)
    sample = itertools.islice((text for text in corpus() if not _held_out(text)), _VOCABULARY_SAMPLE)
    # An error raised inside the tokenizer's own loop would be lost, so the corpus is read first.
    if not sum(1 for _ in corpus()):
        raise GraphkgError("The corpus has no abstracts.")
    note("Training the tokenizer...")
    tokenizer = base.train_new_from_iterator(sample, settings.vocabulary, show_progress=False)
    tokenizer.model_max_length = settings.max_tokens
    tokenizer.save_pretrained(work / "tokenizer")
    train, held = _Tokens(work, "train"), _Tokens(work, "held")
    documents = corpus()
    while texts := list(itertools.islice(documents, 2000)):
        encoded = tokenizer(texts, truncation=True, return_attention_mask=False)["input_ids"]
        apart = [_held_out(text) and len(held) < _HELD_OUT_MOST for text in texts]
        held.append(list(itertools.compress(encoded, apart)))
        train.append([tokens for tokens, is_held in zip(encoded, apart, strict=True) if not is_held])
    if not len(held) or not len(train):
        raise GraphkgError(f"{len(train) + len(held)} abstracts are too few to hold some out.")


class _MaskedLoss(torch.nn.Module):
    """Only masked positions meet the vocabulary, which is most of a tiny model's work."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        super().__init__()
        self.model, self.tokenizer = model, tokenizer

    def forward(self, documents: list[np.ndarray], random: np.random.Generator) -> tuple[torch.Tensor, int]:
        tokenizer, lengths = self.tokenizer, np.array([len(document) for document in documents])
        present = np.arange(lengths.max()) < lengths[:, None]
        tokens = np.full(present.shape, tokenizer.pad_token_id)
        tokens[present] = np.concatenate(documents)
        chosen = (random.random(tokens.shape) < _MASKED) & ~np.isin(tokens, tokenizer.all_special_ids)
        draw, noise = (random.random(tokens.shape), random.integers(len(tokenizer), size=tokens.shape))
        shown = np.select([~chosen | (draw > 0.9), draw > 0.8], [tokens, noise], tokenizer.mask_token_id)
        inputs, mask, masked, truth = (
            torch.from_numpy(a).to(self.model.device) for a in (shown, present, chosen, tokens[chosen])
        )
        hidden = self.model.bert(inputs, attention_mask=mask).last_hidden_state
        return cross_entropy(self.model.cls(hidden[masked]), truth, reduction="sum"), len(truth)


def pretrain(corpus: Corpus, fingerprint: str, out: Path, settings: PretrainSettings) -> dict[str, Any]:
    """Resumes from `out/unfinished` if the corpus and settings are the same."""
    device, work = best_device(), out / "unfinished"
    bf16 = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    accelerator = Accelerator(cpu=device.type == "cpu", mixed_precision="bf16" if bf16 else "no")
    job = {"corpus": fingerprint, **asdict(settings)}
    with accelerator.main_process_first():
        if not (work / "job.json").exists() or json.loads((work / "job.json").read_text()) != job:
            shutil.rmtree(work, ignore_errors=True)
            work.mkdir(parents=True)
            _prepare(corpus, work, settings)
            write_json(work / "job.json", job)
    tokenizer = encoders.load_tokenizer(str(work / "tokenizer"))
    train, held = _Tokens(work, "train"), _Tokens(work, "held")
    torch.manual_seed(settings.seed)
    config = transformers.BertConfig(
        vocab_size=len(tokenizer),
        hidden_size=128,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=512,
        max_position_embeddings=max(settings.max_tokens, 512),
        pad_token_id=tokenizer.pad_token_id,
        attention_probs_dropout_prob=0.0,
    )
    model = transformers.BertForMaskedLM(config).to(accelerator.device)
    masked_loss = _MaskedLoss(model, tokenizer)
    optimiser = torch.optim.AdamW(model.parameters(), settings.learning_rate, weight_decay=0.01, fused=True)
    state = {"weights": dict(model.named_parameters()), "optimiser": adam_state(optimiser)}
    checkpoint = work / "checkpoint.safetensors"
    progress: Any = read_checkpoint(checkpoint, state) if checkpoint.exists() else {"step": 0, "held_out": []}
    if progress["step"]:
        note(f"Resuming at step {progress['step']}.")
    shared = accelerator.prepare(masked_loss)

    @torch.no_grad()
    def measure(step: int) -> None:
        model.eval()
        random = np.random.default_rng(0)
        losses = [masked_loss(read(), random) for read in held.batches(settings.batch_size, [0])]
        loss = float(sum(total for total, _ in losses)) / max(sum(count for _, count in losses), 1)
        progress.update(step=step, held_out=[*progress["held_out"], {"step": step, "loss": loss}])
        if accelerator.is_main_process:
            write_checkpoint(checkpoint, state, progress)
            note(f"step {step} of {steps}: held-out loss {loss:.3f}")
        model.train()

    processes = accelerator.num_processes
    steps = max(1, settings.epochs * (len(train) // settings.batch_size) // processes)
    epochs = (train.batches(settings.batch_size, [settings.seed, epoch]) for epoch in itertools.count())
    start = progress["step"] * processes + accelerator.process_index
    batches = itertools.islice(itertools.chain.from_iterable(epochs), start, None, processes)
    if not progress["held_out"]:
        measure(0)
    for step in track(range(progress["step"] + 1, steps + 1), "Pretraining"):
        optimiser.param_groups[0]["lr"] = settings.learning_rate * min(
            step / steps / 0.05, (1 - (step - 1) / steps) / 0.95
        )
        torch.manual_seed(settings.seed + step)
        total, count = shared(
            next(batches)(), np.random.default_rng([settings.seed, step, accelerator.process_index])
        )
        accelerator.backward(total / max(count, 1))
        accelerator.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        if step % settings.checkpoint_steps == 0 or step == steps:
            measure(step)
    loss = progress["held_out"][-1]["loss"]
    result = {
        "folder": str(out),
        "abstracts": len(train),
        "held_out_abstracts": len(held),
        "vocabulary": len(tokenizer),
        "parameters": model.num_parameters(),
        "held_out_loss": loss,
        "perplexity": math.exp(loss),
        "history": progress["held_out"],
    }
    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        model.save_pretrained(out)
        tokenizer.save_pretrained(out)
        write_json(out / "pretraining.json", result | {"settings": asdict(settings)})
        shutil.rmtree(work)
    return result
