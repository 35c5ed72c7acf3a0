"""The webhook endpoint. It checks a delivery's signature, stores the event and answers."""
