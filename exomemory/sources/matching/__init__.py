"""What changes in the store when a file is read again, by `import` or as a followed source."""
