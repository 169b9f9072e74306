"""One module a command. Each has `register(app)`, and imports its heavy parts only when it runs."""
