"""A fitted model as plain records: how it predicts, explains and prints, and its file."""
