"""One importer, and the sources that it reads: folders, memtui's exports and servers' backups."""
