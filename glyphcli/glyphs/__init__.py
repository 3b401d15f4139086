"""From fonts to character codes: images, the code table, shapes and parts."""
