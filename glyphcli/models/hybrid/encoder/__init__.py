"""The member that `--pretrained` adds: kernel ridge regression on a frozen sentence encoder's vectors."""
