"""Safe handling of text, Markdown, images, files and locks. It imports no other part of Arcus."""
