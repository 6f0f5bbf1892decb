"""Pictures, drawn by Matplotlib as SVG. Their words stay text, so that the browser's fonts draw any script."""
