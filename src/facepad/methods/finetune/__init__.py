"""The `finetune` method, which makes the shipped models."""
