"""What every program needs: settings, credentials, logs and child processes. It imports no other part of `bot`."""
