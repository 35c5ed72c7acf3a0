"""A scripted model that speaks Anthropic's and OpenAI's protocols on loopback."""
