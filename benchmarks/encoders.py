"""lmke beside a plain transformers Trainer: the same encoder, texts, batch size and examples.

python benchmarks/encoders.py EXPORTED_DATASET ENCODER EXAMPLES [BATCH]

ENCODER `random-base` is BERT-base's shape with random weights, for timing without a download;
it takes its tokenizer from the folder that GRAPHKG_BENCHMARK_TOKENIZER names.
"""

import os
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import torch
import transformers

from graphkg.datasets.dataset import Dataset
from graphkg.evaluation.classification import accuracy_at_best
from graphkg.models import encoders
from graphkg.models.lmke import Lmke, LmkeSettings


def timed(function):
    started = time.perf_counter()
    result = function()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - started, result


def with_trainer(ours, held, rate, scratch):
    source = encoders.located(ours.settings.encoder)
    tokenizer = encoders.load_tokenizer(source)
    model = transformers.BertForSequenceClassification.from_pretrained(source, num_labels=2)
    entities = ours.entity_texts(ours.data.entities)
    relations = [ours.relation_text(relation) for relation in ours.data.relations]

    def encoded(examples):
        texts = [
            f"{entities[h]} {relations[r]} {entities[t]}"
            for h, r, t in examples[["head", "relation", "tail"]].to_numpy()
        ]
        ids = tokenizer(texts, truncation=True, max_length=2 * ours.settings.max_tokens + 24)["input_ids"]
        return [
            {"input_ids": row, "label": label}
            for row, label in zip(ids, examples["label"].tolist(), strict=True)
        ]

    gpu = torch.cuda.is_available()
    arguments = transformers.TrainingArguments(
        scratch,
        per_device_train_batch_size=ours.settings.batch_size,
        per_device_eval_batch_size=ours.settings.batch_size,
        num_train_epochs=1,
        learning_rate=rate,
        warmup_steps=0.05,
        bf16=gpu,
        dataloader_pin_memory=gpu,
        save_strategy="no",
        logging_strategy="no",
        report_to=[],
        disable_tqdm=True,
    )
    trainer = transformers.Trainer(model, arguments, transformers.DataCollatorWithPadding(tokenizer))
    trainer.remove_callback(transformers.PrinterCallback)

    def train():
        trainer.train_dataset = encoded(ours.data.train)
        trainer.train()

    training, _ = timed(train)
    scoring, logits = timed(lambda: trainer.predict(encoded(held)).predictions)
    return training, scoring, logits[:, 1] - logits[:, 0]


def main(folder, encoder, examples, batch=32):
    # cuDNN plans attention anew for each padded length, which would slow the Trainer most.
    torch.backends.cuda.enable_cudnn_sdp(False)
    scratch = tempfile.mkdtemp()
    if encoder == "random-base":
        encoder = f"{scratch}/base"
        transformers.BertModel(transformers.BertConfig()).save_pretrained(encoder)
        encoders.load_tokenizer(os.environ["GRAPHKG_BENCHMARK_TOKENIZER"]).save_pretrained(encoder)
    data = Dataset.from_export(Path(folder)).training()
    shuffled, count = data.train.sample(frac=1, random_state=0), int(examples)
    held = shuffled.iloc[count : count + count // 2]
    data = replace(data, train=shuffled.iloc[:count], valid=held.iloc[:0])
    settings = LmkeSettings(encoder=encoder, epochs=1, batch_size=int(batch))
    warm = Lmke(replace(data, train=data.train.iloc[:64]), settings)
    warm.start_training(), warm.train_epoch(1), warm.score(held.iloc[:64])
    with_trainer(warm, held.iloc[:64], 1e-5, scratch)
    ours = Lmke(data, settings)
    ours.network, ours.tokenizer  # noqa: B018  (loading is timed on neither side)
    training, _ = timed(lambda: (ours.start_training(), ours.train_epoch(1)))
    results = {"lmke": (training, *timed(lambda: ours.score(held)))}
    results["Trainer"] = with_trainer(ours, held, ours.peak_rate, scratch)
    for name, (training, scoring, scores) in results.items():
        accuracy = accuracy_at_best(scores, held["label"].to_numpy())
        print(
            f"{name} on {ours.device}: trains {count / training:,.0f}/s, "
            f"scores {len(held) / scoring:,.0f}/s, accuracy {accuracy:.3f}",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
