"""Other people's and other tools' files: reading, importing, following, sharing and exporting them."""
