"""Language models behind a chat-completions API."""
