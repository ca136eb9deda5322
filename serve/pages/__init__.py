"""The operator's page and the chat page. They hold no data: their scripts call the routes, with a token."""
