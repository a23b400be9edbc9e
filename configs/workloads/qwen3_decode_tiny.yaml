version: 1
description: The Qwen3 decode step, small enough for any test
base: qwen3_tiny
kind: decode
steps: 4
