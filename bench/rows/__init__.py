"""Each module times one part of memtui, in its `run(rig)`."""
