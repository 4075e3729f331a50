"""Converts a sentence encoder's weights to ONNX, for a machine that can get those but not the ONNX file.

    python benchmarks/to_onnx.py MODEL FOLDER

It needs an environment of its own with `torch`, `transformers` and `onnx`. FOLDER can then be given to `--model`.
"""

import sys
from pathlib import Path
from typing import Any

INPUTS = ["input_ids", "attention_mask"]


def convert(name: str, folder: Path) -> None:
    import torch
    from transformers import AutoModel, AutoTokenizer

    class Encoder(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = AutoModel.from_pretrained(name, attn_implementation="eager")

        def forward(self, input_ids: Any, attention_mask: Any) -> Any:
            return self.model(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state

    tokenizer = AutoTokenizer.from_pretrained(name)
    tokenizer.save_pretrained(folder)
    # Of two lengths, so that the trace includes the masking of padding.
    sample = tokenizer(["A note", "A rather longer note than that"], padding=True, return_tensors="pt")
    torch.onnx.export(
        Encoder().eval(),
        tuple(sample[each] for each in INPUTS),
        str(folder / "model.onnx"),
        input_names=INPUTS,
        output_names=["tokens"],
        dynamic_axes={each: {0: "texts", 1: "length"} for each in (*INPUTS, "tokens")},
        dynamo=False,
    )


if __name__ == "__main__":
    convert(sys.argv[1], Path(sys.argv[2]))
