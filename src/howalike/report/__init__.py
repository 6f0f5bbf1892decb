"""Results for people to read. An explanation or a report is a `Page` of blocks, shown as text or as HTML."""
