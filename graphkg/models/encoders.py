"""Loading Hugging Face encoders, old checkpoint layouts included, and running them for [CLS]."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch.nn.functional import dropout, linear, scaled_dot_product_attention

from graphkg.errors import GraphkgError
from graphkg.models.neural import best_device
from graphkg.progress import track

PRESETS = {
    "biobert": "dmis-lab/biobert-base-cased-v1.2",
    "tinybiobert": "nlpie/tiny-biobert",
    "bert-tiny": "google/bert_uncased_L-2_H-128_A-2",
    "pubmedbert": "microsoft/BiomedNLP-BiomedBERT-base-uncased-abstract-fulltext",
    "biogpt": "microsoft/biogpt",
}
OWN_PRESET = "biobert-tiny"  # the folder that `graphkg pretrain` writes by default

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def located(name: str) -> str:
    """A folder of that name, else a preset's repository, else the name itself."""
    if Path(name).is_dir():
        return name
    if name.lower() == OWN_PRESET:
        raise GraphkgError(f"Make the folder {OWN_PRESET} first: graphkg pretrain ABSTRACTS")
    return PRESETS.get(name.lower(), name)


def unavailable(name: str, error: Exception) -> GraphkgError:
    cause = str(error).strip().splitlines()[0][:300]
    return GraphkgError(f"Could not load {name!r}, as a folder or from huggingface.co: {cause}")


def _file(source: str, name: str) -> Path | None:
    found = transformers.utils.cached_file(source, name, _raise_exceptions_for_missing_entries=False)
    return Path(found) if found else None


def load_tokenizer(name: str) -> Any:
    source = located(name)
    try:
        if _file(source, "tokenizer.json") or not (vocabulary := _file(source, "vocab.txt")):
            return transformers.AutoTokenizer.from_pretrained(source)
        # With only a vocabulary, as BioBERT has, its capitals tell whether it is cased.
        tokens = vocabulary.read_text(encoding="utf-8").removesuffix("\n").split("\n")
        cased = sum(token != token.lower() and token[0] != "[" for token in tokens) > len(tokens) / 100
        stated = json.loads(file.read_text()) if (file := _file(source, "tokenizer_config.json")) else {}
        numbered = {token: number for number, token in enumerate(tokens)}
        return transformers.BertTokenizer(
            vocab=numbered, do_lower_case=stated.get("do_lower_case", not cased)
        )
    except (OSError, ValueError) as error:
        raise unavailable(name, error) from error


def load_encoder(name: str) -> Any:
    source = located(name)
    try:
        config = transformers.PretrainedConfig.get_config_dict(source)[0]
        if not config:
            raise ValueError("it has no config.json")
        # Checkpoints from before 2020 name no model type; they are all BERT.
        kind = transformers.AutoModel if "model_type" in config else transformers.BertModel
        return kind.from_pretrained(source, dtype=torch.float32).eval()
    except (OSError, ValueError) as error:
        raise unavailable(name, error) from error


def mixed_precision(device: torch.device, width: int) -> torch.autocast:
    """bfloat16 where the hardware has it and the matrices are large enough to gain."""
    if device.type == "cuda":
        gains = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        gains = device.type == "cpu" and width >= 256 and torch.cpu._is_avx512_bf16_supported()
    enabled = gains and os.environ.get("GRAPHKG_PRECISION") != "full"
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled, cache_enabled=False)


def first_token(encoder: Any, words: torch.Tensor, mask: torch.Tensor, rate: float = 0.0) -> torch.Tensor:
    """The last layer's [CLS] vector from word embeddings, with dropout at `rate`."""
    config = encoder.config
    if not runs_fast(encoder):
        return encoder(inputs_embeds=words, attention_mask=mask.long()).last_hidden_state[:, 0]
    batch, length, width = words.shape
    heads, table = config.num_attention_heads, encoder.embeddings
    placed = table.position_embeddings.weight[:length] + table.token_type_embeddings.weight[0]
    hidden = table.LayerNorm(words + placed)
    for layer in encoder.encoder.layer:
        attention = layer.attention.self
        if layer is encoder.encoder.layer[-1]:
            context, hidden = _attend_from_first(attention, hidden, mask, heads), hidden[:, 0]
        else:
            parts = attention.query, attention.key, attention.value
            joined = linear(hidden, torch.cat([p.weight for p in parts]), torch.cat([p.bias for p in parts]))
            query, key, value = joined.view(batch, length, 3, heads, -1).permute(2, 0, 3, 1, 4)
            context = scaled_dot_product_attention(query, key, value, mask[:, None, None])
            context = context.transpose(1, 2).reshape(batch, length, width)
        output = layer.attention.output
        hidden = output.LayerNorm(hidden + dropout(output.dense(context), rate))
        hidden = layer.output.LayerNorm(
            hidden + dropout(layer.output.dense(layer.intermediate(hidden)), rate)
        )
    return hidden


def runs_fast(encoder: Any) -> bool:
    config = encoder.config
    return (
        config.model_type == "bert" and getattr(config, "position_embedding_type", "absolute") == "absolute"
    )


def _attend_from_first(attention: Any, hidden: torch.Tensor, mask: torch.Tensor, heads: int) -> torch.Tensor:
    """With one query, the key and value projections apply to it and to the sum, not to every token."""
    batch, _, width = hidden.shape
    query = attention.query(hidden[:, 0]).view(batch, heads, -1) * (width // heads) ** -0.5
    keys, values = (part.weight.view(heads, -1, width) for part in (attention.key, attention.value))
    scores = torch.einsum("bhd,hdw->bhw", query, keys) @ hidden.transpose(1, 2)
    pooled = scores.masked_fill(~mask[:, None], -torch.inf).softmax(2) @ hidden
    return torch.einsum("bhw,hdw->bhd", pooled, values).reshape(batch, width) + attention.value.bias


class NameEncoder:
    """Names to the sum of the last four layers' [CLS] vectors."""

    def __init__(self, name: str) -> None:
        self._device = best_device()
        self._tokenizer, self._encoder = load_tokenizer(name), load_encoder(name).to(self._device)

    @torch.no_grad()
    def __call__(self, names: list[str]) -> np.ndarray:
        vectors = np.empty((len(names), self._encoder.config.hidden_size), np.float32)
        order = np.argsort([len(name) for name in names])
        size = 512 if self._device.type == "cuda" else 64
        for start in track(range(0, len(names), size), "Embedding names"):
            rows = order[start : start + size]
            batch = self._tokenizer(
                [names[row] for row in rows],
                padding=True,
                truncation=True,
                max_length=256,
                return_tensors="pt",
            )
            with mixed_precision(self._device, vectors.shape[1]):
                layers = self._encoder(**batch.to(self._device), output_hidden_states=True).hidden_states[1:]
            vectors[rows] = torch.stack([layer[:, 0].float() for layer in layers[-4:]]).sum(0).cpu().numpy()
        return vectors

    def save(self, folder: Path) -> None:
        self._encoder.save_pretrained(folder)
        self._tokenizer.save_pretrained(folder)
