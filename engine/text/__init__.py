"""Users' text: reading it from files, and turning it into the words a doctor would say."""
