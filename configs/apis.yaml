# How to reach each provider. --api-config takes a file of this form, whose entries are a provider or one player.
# No prices are shipped, because they change. docs/how-to/apis.md lists the keys.
openai:
  base_url: https://api.openai.com/v1
  key_variable: OPENAI_API_KEY
anthropic:
  base_url: https://api.anthropic.com/v1
  key_variable: ANTHROPIC_API_KEY
  ask_for_thought: false  # Anthropic documents a refusal for prompts that ask for reasoning in the reply
  cap_name: max_tokens
gemini:
  base_url: https://generativelanguage.googleapis.com/v1beta/openai
  key_variable: GEMINI_API_KEY
  cap_name: max_tokens
api:
  key_variable: HAGGLER_API_KEY
  needs_key: false
