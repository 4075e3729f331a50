"""The SQLite index, a disposable copy of the Markdown. All SQL about memories is here."""
