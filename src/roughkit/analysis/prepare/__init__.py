"""From a file or a frame to labelled rows that can be learnt from."""
