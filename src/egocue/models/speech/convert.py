"""Converts a Whisper model for CTranslate2. This takes torch, so it runs as a process of its own."""

import sys

from ctranslate2.converters import TransformersConverter

if __name__ == "__main__":
    model, out = sys.argv[1:]
    converter = TransformersConverter(model, copy_files=["tokenizer.json", "preprocessor_config.json"])
    converter.convert(out, quantization="int8")
