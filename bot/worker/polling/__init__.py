"""Work that runs on a schedule: reading GitHub for the events that no webhook delivered, and expiring old runs."""
